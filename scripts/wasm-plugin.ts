import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Plugin } from 'vite';

const MODULE_ID = 'virtual:wasm-kernels';
const SOURCE_FOLDER = fileURLToPath(new URL('../src/kernels/wasm/assembly', import.meta.url));

async function compile(): Promise<string> {
  const { main } = await import('assemblyscript/asc');
  const flags = '--outFile kernels.wasm -O3 --runtime stub --enable simd --noAssert --importMemory'.split(' ');
  let binary = '';
  const { error, stderr } = await main(['index.ts', '--baseDir', SOURCE_FOLDER, ...flags], {
    writeFile: (_name, contents) => void (binary = Buffer.from(contents).toString('base64')),
  });
  if (error) throw new Error(`The Wasm kernels do not compile:\n${stderr.toString()}`);
  return binary;
}

/** Compiles the AssemblyScript kernels and inlines them, so that the page, the program and the tests load them alike. */
export function wasmKernels(): Plugin {
  return {
    name: 'wasm-kernels',
    // Compiling is most of any build, which the bundler would warn about every time.
    options: (options) => ({ ...options, checks: { ...options.checks, bundlerTimings: false } }),
    resolveId: (id) => (id === MODULE_ID ? `\0${MODULE_ID}` : undefined),
    async load(id) {
      if (id !== `\0${MODULE_ID}`) return;
      for (const file of readdirSync(SOURCE_FOLDER)) this.addWatchFile(join(SOURCE_FOLDER, file));
      return `export default '${await compile()}';`;
    },
  };
}
