import { serveKernels, type Briefing } from '../kernels/wasm/thread-pool.ts';

onmessage = ({ data }: MessageEvent<Briefing>) => void serveKernels(data);
