import * as library from '@mlc-ai/web-llm';
import { expose } from 'comlink';
import { WebLlmEngine } from '../models/webllm/engine.ts';

expose(new WebLlmEngine(library));
