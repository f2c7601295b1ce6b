export interface Preset {
  description: string;
  /** Its own, if it was made for one. */
  algorithm?: string;
  /** Where it differs from the defaults. */
  settings: object;
  /** For each algorithm, its own settings, by path. Where bench/tune.ts has trials, these are the winners. */
  tuned?: Record<string, Record<string, unknown>>;
}
