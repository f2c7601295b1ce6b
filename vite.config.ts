import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vite';
import { sandboxRuntime } from './scripts/sandbox-plugin.ts';
import { wasmKernels } from './scripts/wasm-plugin.ts';

export default defineConfig({
  base: './',
  plugins: [svelte(), wasmKernels(), sandboxRuntime()],
  worker: { format: 'es', plugins: () => [wasmKernels(), sandboxRuntime()] },
  // Found late, in a worker, these would make the development server reload the page under a running training.
  optimizeDeps: {
    entries: ['index.html'],
    include: ['comlink', 'fflate', 'zod', '@huggingface/jinja', '@huggingface/tokenizers', '@mlc-ai/web-llm'],
  },
  server: { watch: { ignored: ['**/.venv/**', '**/runs/**'] } },
  // WebLLM is one file of 6 MB, in a worker that starts on demand.
  build: { outDir: 'dist/site', chunkSizeWarningLimit: 7000 },
});
