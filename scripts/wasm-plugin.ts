import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Plugin } from 'vite';

const MODULE_ID = 'virtual:wasm-kernels';
const SOURCE_FOLDER = fileURLToPath(new URL('../src/kernels/wasm/assembly', import.meta.url));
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

/** One build has several bundles that need them. */
let compiled: Promise<string> | undefined;

async function moduleText(): Promise<string> {
  return `export default ${JSON.stringify({ plain: await compile('simd'), fused: await compile('simd,relaxed-simd') })};`;
}

/** Compiles the AssemblyScript kernels and inlines them, so that the page, the program and the tests load them alike. */
export function wasmKernels(): Plugin {
  return {
    name: 'wasm-kernels',
    // Compiling is most of any build, which the bundler would warn about every time.
    options: (options) => ({ ...options, checks: { ...options.checks, bundlerTimings: false } }),
    resolveId: (id) => (id === MODULE_ID ? `\0${MODULE_ID}` : undefined),
    watchChange: () => void (compiled = undefined),
    load(id) {
      if (id !== `\0${MODULE_ID}`) return;
      for (const file of readdirSync(SOURCE_FOLDER)) this.addWatchFile(join(SOURCE_FOLDER, file));
      return (compiled ??= moduleText());
    },
  };
}
