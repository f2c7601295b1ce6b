import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vite';
import { wasmKernels } from './scripts/wasm-plugin.ts';

export default defineConfig({
  base: './',
  plugins: [svelte(), wasmKernels()],
  worker: { format: 'es', plugins: () => [wasmKernels()] },
  // Found late, in a worker, these would make the development server reload the page under a running training.
  optimizeDeps: { include: ['comlink', 'fflate', 'zod'] },
  build: { outDir: 'dist/site' },
});
