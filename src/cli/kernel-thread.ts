import { workerData } from 'node:worker_threads';
import { serveKernels } from '../kernels/wasm/helpers.ts';

await serveKernels(workerData);
