<script lang="ts">
  import { valueAt } from '../../training/config/edits.ts';
  import type { Outcome } from '../../training/evaluation.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import KindBars from './KindBars.svelte';

  const { run }: { run: RunRecord } = $props();

  const [first, last] = $derived([run.heldOut[0]?.outcome, run.heldOut.at(-1)?.outcome]);
  const measured = $derived(Object.keys(last?.byKind ?? {}));
  const kinds = $derived(
    (valueAt(run.config, 'env.kinds') as string[] | undefined) ?? (measured.length > 1 ? measured : undefined),
  );

  const passes = (outcome?: Outcome): Record<string, number> =>
    Object.fromEntries(Object.entries(outcome?.passAtK ?? {}).map(([k, rate]) => [`pass@${k}`, rate]));
</script>

{#snippet bars(title: string, read: (outcome?: Outcome) => Record<string, number> | undefined, names?: string[])}
  {const rows = $derived(names ?? Object.keys(read(last) ?? {}))}
  {#if rows.length}
    <h2>{title}</h2>
    <KindBars kinds={rows} rates={read(last)} earlier={read(first)} />
  {/if}
{/snippet}

{#if kinds || last?.passAtK}
  <section class="card" aria-label="Held-out results in detail">
    {@render bars('By task type', (outcome) => outcome?.byKind, kinds ?? [])}
    {@render bars('By length of task', (outcome) => outcome?.byLength)}
    {@render bars('Share of answers, by mode', (outcome) => outcome?.byMode)}
    {@render bars('Solved within k tries', passes)}
    <p class="note">
      {#if last?.modesCovered !== undefined}A task’s samples cover {last.modesCovered.toFixed(1)} modes.{/if}
      Ticks: before the first iteration.
    </p>
  </section>
{/if}
