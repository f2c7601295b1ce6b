import { serveKernels, type Briefing } from '../kernels/wasm/helpers.ts';

onmessage = ({ data }: MessageEvent<Briefing>) => void serveKernels(data);
