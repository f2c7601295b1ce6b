import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vite';
import { VitePWA } from 'vite-plugin-pwa';
import { sandboxRuntime } from './scripts/sandbox-plugin.ts';
import { wasmKernels } from './scripts/wasm-plugin.ts';
import { ISOLATION_HEADERS } from './src/core/isolation.ts';

export default defineConfig({
  base: './',
  plugins: [
    svelte(),
    wasmKernels(),
    sandboxRuntime(),
    VitePWA({
      strategies: 'injectManifest',
      srcDir: 'src/ui',
      filename: 'service-worker.ts',
      injectRegister: false,
      // Safari deletes a site's storage after seven days without a visit, unless the site is installed.
      manifest: {
        name: 'Gymlet',
        short_name: 'Gymlet',
        description: 'Train language agents with reinforcement learning in a browser tab.',
        theme_color: '#2f5fe0',
        icons: [{ src: 'icon.svg', sizes: 'any', type: 'image/svg+xml' }],
      },
      includeManifestIcons: false,
      injectManifest: {
        globPatterns: ['**/*.{html,js,css,svg,json,safetensors}', '**/inter-{latin,greek}-wght-*.woff2'],
        globIgnores: ['**/{webllm.worker,benchmark.worker,types.worker,jax,tensorflow,webgl,webgpu}-*'],
      },
    }),
  ],
  worker: { format: 'es', plugins: () => [wasmKernels(), sandboxRuntime()] },
  // Found late, in a worker, these would make the development server reload the page under a running training.
  optimizeDeps: {
    entries: ['index.html'],
    include: [
      'comlink',
      'crc-32',
      'zod',
      '@huggingface/jinja',
      '@huggingface/tokenizers',
      '@mlc-ai/web-llm',
      '@jax-js/jax',
      '@tensorflow/tfjs-core',
      '@tensorflow/tfjs-backend-webgpu',
      'acorn',
      'sucrase',
      'typescript',
      'minisearch',
      'fuzzball/ultra_lite',
      're2js',
      'idb',
      '@zip.js/zip.js/lib/zip-core-native.js',
      'workbox-window',
    ],
  },
  // A browser keeps storage by port, so on the next free one every run would seem gone.
  server: { strictPort: true, headers: ISOLATION_HEADERS, watch: { ignored: ['**/.venv/**', '**/runs/**'] } },
  // WebLLM is one file of 6 MB, in a worker that starts on demand.
  build: { outDir: 'dist/site', chunkSizeWarningLimit: 7000, license: { fileName: 'licenses.md' } },
});
