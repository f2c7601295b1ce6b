import { untrack } from 'svelte';
import { z } from 'zod';
import { Kept } from './kept.svelte.ts';

/**
 * For fields of `target` that start from a subject's own values, such as a run's. What a person makes of them comes back
 * after a reload, while the subject is the same. A component calls this once, and calls the result after each edit.
 */
export function keepEdits<Shape extends z.ZodRawShape>(
  name: string,
  shape: Shape,
  target: Record<keyof Shape, unknown>,
  subject: () => string,
): () => void {
  const schema = z.object({ subject: z.string(), values: z.object(shape) });
  const kept = new Kept<z.infer<typeof schema> | null>(name, schema.nullable(), null, { perTab: true });
  const current = $derived(subject());
  $effect(() => {
    const wanted = current;
    untrack(() => {
      const stored = kept.current as { subject: string; values: object } | null;
      if (stored?.subject === wanted) Object.assign(target, stored.values);
    });
  });
  return () => {
    const values = Object.fromEntries(Object.keys(shape).map((field) => [field, target[field]]));
    const edited = schema.safeParse({ subject: current, values });
    if (edited.success) kept.current = edited.data;
  };
}
