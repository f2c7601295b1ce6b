import { expose } from 'comlink';
import { LocalEnvBatch } from '../training/rollout/env-batch.ts';

expose(new LocalEnvBatch());
