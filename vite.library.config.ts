import { defineConfig } from 'vite';
import { sandboxRuntime } from './scripts/sandbox-plugin.ts';
import { wasmKernels } from './scripts/wasm-plugin.ts';

export default defineConfig({
  publicDir: false,
  // An inlined worker has no address to load chunks from.
  worker: {
    format: 'es',
    plugins: () => [wasmKernels(), sandboxRuntime()],
    rolldownOptions: { output: { codeSplitting: false } },
  },
  build: {
    outDir: 'dist/browser',
    lib: { entry: { library: 'src/ui/api/index.ts', plugin: 'src/api/toolkit.ts' }, formats: ['es'] },
  },
});
