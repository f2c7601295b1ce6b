import { expose } from 'comlink';
import { LocalEnvBatch } from '../training/env-batch.ts';

expose(new LocalEnvBatch());
