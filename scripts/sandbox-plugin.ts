import { fileURLToPath } from 'node:url';
import { build, type Plugin, type Rolldown } from 'vite';

const MODULE_ID = 'virtual:sandbox-runtime';
const ENTRY = fileURLToPath(new URL('../src/plugins/runtime.ts', import.meta.url));

/** Bundles what runs beside a person's code into one text, since a sandbox can load nothing. */
export function sandboxRuntime(): Plugin {
  return {
    name: 'sandbox-runtime',
    resolveId: (id) => (id === MODULE_ID ? `\0${MODULE_ID}` : undefined),
    async load(id) {
      if (id !== `\0${MODULE_ID}`) return;
      const [{ output }] = (await build({
        configFile: false,
        publicDir: false,
        logLevel: 'warn',
        build: { write: false, lib: { entry: ENTRY, name: 'gymletRuntime', formats: ['iife'] } },
      })) as Rolldown.RolldownOutput[];
      for (const file of output[0].moduleIds) if (!file.startsWith('\0')) this.addWatchFile(file);
      return `export default ${JSON.stringify(output[0].code)};`;
    },
  };
}
