import { serveKernels, type HelperSetup } from '../kernels/wasm/thread-pool.ts';

onmessage = ({ data }: MessageEvent<HelperSetup>) => void serveKernels(data);
