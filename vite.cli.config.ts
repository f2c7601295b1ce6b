import { chmodSync } from 'node:fs';
import { defineConfig } from 'vite';
import { sandboxRuntime } from './scripts/sandbox-plugin.ts';
import { wasmKernels } from './scripts/wasm-plugin.ts';

export default defineConfig({
  plugins: [
    wasmKernels(),
    sandboxRuntime(),
    { name: 'executable', writeBundle: () => chmodSync('dist/cli/gymlet.js', 0o755) },
  ],
  publicDir: false,
  // Loading these file by file would be half of the program's start.
  ssr: { noExternal: ['zod', 'd3-array', 'internmap'] },
  build: {
    ssr: true,
    license: { fileName: 'licenses.md' },
    target: 'node20',
    outDir: 'dist/cli',
    rolldownOptions: {
      input: {
        gymlet: 'src/cli/start.ts',
        'env-thread': 'src/cli/env-thread.ts',
        'kernel-thread': 'src/cli/kernel-thread.ts',
        library: 'src/cli/api.ts',
        plugin: 'src/api/toolkit.ts',
      },
      // One flat folder, so that any chunk finds the threads' scripts beside itself.
      output: { chunkFileNames: '[name]-[hash].js' },
    },
  },
});
