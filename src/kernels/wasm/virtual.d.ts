declare module 'virtual:wasm-kernels' {
  /** assembly/, compiled by scripts/wasm-plugin.ts. `sharingFlag` is the place of the byte that marks its memory shared. */
  const binaries: Record<'plain' | 'fused', { base64: string; sharingFlag: number }>;
  export default binaries;
}
