declare module 'virtual:wasm-kernels' {
  /** assembly/, compiled by scripts/wasm-plugin.ts. */
  const base64: string;
  export default base64;
}
