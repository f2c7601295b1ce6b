import { workerData } from 'node:worker_threads';
import { serveKernels } from '../kernels/wasm/thread-pool.ts';

await serveKernels(workerData);
