import { z } from 'zod';
import { Kept } from '../state/kept.svelte.ts';
import { runs } from '../state/runs.svelte.ts';

/** A choice that survives a reload, and goes back to its first value when another run is selected. */
export class RunChoice<Value extends string> {
  readonly #kept: Kept<{ run?: string; value: Value }>;

  constructor(
    name: string,
    private readonly values: readonly [Value, ...Value[]],
  ) {
    const schema = z.object({ run: z.string().optional(), value: z.literal(values) });
    this.#kept = new Kept(
      name,
      schema as z.ZodType<{ run?: string; value: Value }>,
      { value: values[0] },
      { perTab: true },
    );
  }

  get current(): Value {
    const { run, value } = this.#kept.current;
    return run === runs.selected?.id ? value : this.values[0];
  }

  set current(value: Value) {
    this.#kept.current = { run: runs.selected?.id, value };
  }
}
