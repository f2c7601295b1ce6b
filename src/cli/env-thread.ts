import { parentPort } from 'node:worker_threads';
import { expose } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
import { LocalEnvBatch } from '../training/rollout/env-batch.ts';

expose(new LocalEnvBatch(), nodeEndpoint(parentPort!));
