import { spawnSync } from 'node:child_process';

const PROBE = `
  const { pathToFileURL } = await import('node:url');
  const { createRequire } = await import('node:module');
  const dawn = await import(pathToFileURL(createRequire(process.argv[1]).resolve('webgpu')));
  const gpu = dawn.create([]);
  process.exit((await gpu.requestAdapter()) ? 0 : 1);`;

/** Asks in another process, because without a working driver Dawn prints native warnings, and can crash. */
export function hasAdapter(env = process.env): boolean {
  const args = ['--input-type=module', '--eval', PROBE, import.meta.url];
  return spawnSync(process.execPath, args, { env, stdio: 'ignore', timeout: 30_000 }).status === 0;
}

/** Dawn crashes if its instance is collected while a device lives. */
let instance: GPU | undefined;

/** WebGPU for Node. Undefined where there is no adapter, or the optional `webgpu` package has no build. */
export async function findDawn(): Promise<GPU | undefined> {
  if (!instance && hasAdapter()) {
    const dawn = await import('webgpu');
    Object.assign(globalThis, dawn.globals);
    instance = dawn.create([]);
  }
  return instance;
}
