declare module 'virtual:sandbox-runtime' {
  /** A script that defines `gymletRuntime`, the exports of runtime.ts. */
  const script: string;
  export default script;
}
