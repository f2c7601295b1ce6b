/** Dawn crashes if its instance is collected while a device lives. */
let instance: GPU | undefined;

/** WebGPU for Node. Undefined where the optional package is missing or has no build for this platform. */
export async function findDawn(): Promise<GPU | undefined> {
  const dawn = await import('webgpu').catch(() => undefined);
  if (!dawn) return;
  Object.assign(globalThis, dawn.globals);
  return (instance ??= dawn.create([]));
}
