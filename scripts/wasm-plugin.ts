import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Plugin } from 'vite';

const MODULE_ID = 'virtual:wasm-kernels';
const SOURCE_FOLDER = fileURLToPath(new URL('../src/kernels/wasm/assembly', import.meta.url));
const CACHE_FOLDER = fileURLToPath(new URL('../node_modules/.cache/wasm-kernels', import.meta.url));
const FLAGS = '--outFile kernels.wasm -O3 --runtime stub --noAssert --importMemory --maximumMemory 65536'.split(' ');

/** The import of `env.memory`, up to the byte that says whether it is shared. */
const MEMORY_IMPORT = Buffer.from('\x03env\x06memory\x02');

async function compile(features: string): Promise<{ base64: string; sharingFlag: number }> {
  const { main } = await import('assemblyscript/asc');
  let binary = Buffer.alloc(0);
  const { error, stderr } = await main(['index.ts', '--baseDir', SOURCE_FOLDER, ...FLAGS, '--enable', features], {
    writeFile: (_name, contents) => void (binary = Buffer.from(contents)),
  });
  if (error) throw new Error(`The Wasm kernels do not compile:\n${stderr.toString()}`);
  return { base64: binary.toString('base64'), sharingFlag: binary.indexOf(MEMORY_IMPORT) + MEMORY_IMPORT.length };
}

/** The sources, and all else that decides what they compile to. */
function fingerprint(sources: string[]): string {
  const others = [new URL(import.meta.url), new URL('../node_modules/assemblyscript/package.json', import.meta.url)];
  const hash = createHash('sha256');
  for (const file of [...sources, ...others]) hash.update(readFileSync(file));
  return hash.digest('hex');
}

/** Kept on disk, since compiling is most of a build, and three builds and the tests all need it. */
async function moduleText(sources: string[]): Promise<string> {
  const cached = join(CACHE_FOLDER, `${fingerprint(sources)}.js`);
  if (existsSync(cached)) return readFileSync(cached, 'utf8');
  const text = `export default ${JSON.stringify({ plain: await compile('simd'), fused: await compile('simd,relaxed-simd') })};`;
  mkdirSync(CACHE_FOLDER, { recursive: true });
  writeFileSync(`${cached}.${process.pid}`, text);
  renameSync(`${cached}.${process.pid}`, cached);
  return text;
}

/** One build has several bundles that need them. */
let compiled: Promise<string> | undefined;

/** Compiles the AssemblyScript kernels and inlines them, so that the page, the program and the tests load them alike. */
export function wasmKernels(): Plugin {
  return {
    name: 'wasm-kernels',
    // The bundler would warn of the time that compiling takes.
    options: (options) => ({ ...options, checks: { ...options.checks, bundlerTimings: false } }),
    resolveId: (id) => (id === MODULE_ID ? `\0${MODULE_ID}` : undefined),
    watchChange: () => void (compiled = undefined),
    load(id) {
      if (id !== `\0${MODULE_ID}`) return;
      const sources = readdirSync(SOURCE_FOLDER).map((file) => join(SOURCE_FOLDER, file));
      for (const file of sources) this.addWatchFile(file);
      return (compiled ??= moduleText(sources));
    },
  };
}
