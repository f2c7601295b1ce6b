import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vite';
import { VitePWA } from 'vite-plugin-pwa';
import { sandboxRuntime } from './scripts/sandbox-plugin.ts';
import { wasmKernels } from './scripts/wasm-plugin.ts';

export default defineConfig({
  base: './',
  plugins: [
    svelte(),
    wasmKernels(),
    sandboxRuntime(),
    // A new release waits until it is asked for, so that a running page keeps finding its own files.
    VitePWA({
      injectRegister: false,
      manifest: false,
      workbox: {
        clientsClaim: true,
        globPatterns: ['**/*.{html,js,css,svg,json}', '**/inter-{latin,greek}-wght-*.woff2'],
        // WebLLM is of no use before it has downloaded a model, so it is kept from its first use.
        globIgnores: ['**/webllm.worker-*'],
        runtimeCaching: [
          {
            urlPattern: ({ sameOrigin, url }) => sameOrigin && url.pathname.includes('/assets/'),
            handler: 'CacheFirst',
            options: { cacheName: 'gymlet-assets', expiration: { maxEntries: 12 } },
          },
        ],
      },
    }),
  ],
  worker: { format: 'es', plugins: () => [wasmKernels(), sandboxRuntime()] },
  // Found late, in a worker, these would make the development server reload the page under a running training.
  optimizeDeps: {
    entries: ['index.html'],
    include: [
      'comlink',
      'fflate',
      'zod',
      '@huggingface/jinja',
      '@huggingface/tokenizers',
      '@mlc-ai/web-llm',
      'acorn',
      'sucrase',
      'idb',
      '@zip.js/zip.js/lib/zip-core-native.js',
      'workbox-window',
    ],
  },
  server: { watch: { ignored: ['**/.venv/**', '**/runs/**'] } },
  // WebLLM is one file of 6 MB, in a worker that starts on demand.
  build: { outDir: 'dist/site', chunkSizeWarningLimit: 7000 },
});
