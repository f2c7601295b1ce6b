// Runs a TypeScript file on Node 20, through Vite: node scripts/run-ts.js FILE [ARGUMENTS…]
import { resolve } from 'node:path';
import { createServer, createServerModuleRunner } from 'vite';

const [file] = process.argv.splice(2, 1);
const server = await createServer({
  logLevel: 'warn',
  server: { middlewareMode: true, ws: false, watch: null },
  optimizeDeps: { noDiscovery: true, include: [] },
  cacheDir: 'node_modules/.vite-scripts',
});
try {
  await createServerModuleRunner(server.environments.ssr, { hmr: false }).import(resolve(file));
} finally {
  await server.close();
}
