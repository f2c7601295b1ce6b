import { expose } from 'comlink';
import { WebLlmEngine } from '../../src/models/webllm/engine.ts';
import { libraryDouble } from './webllm-double.ts';

expose(new WebLlmEngine(libraryDouble()));
