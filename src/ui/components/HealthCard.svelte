<script lang="ts">
  import { percent } from '../../core/format.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import Gauge from './Gauge.svelte';

  const { run }: { run?: RunRecord } = $props();

  const decimal = (value: number): string => value.toFixed(2);
  const tiny = (value: number): string => (value ? value.toExponential(0) : '0');

  const ALWAYS = [
    ['zeroAdvantage', 'Zero advantage', 'Share of steps that teach nothing.', percent],
    ['contradictoryActions', 'Contradictory', 'Repeated moves pushed both up and down.', percent],
    ['sampleUtilisation', 'Utilisation', 'Episodes that earned any reward.', percent],
    ['entropy', 'Entropy', 'How unsure it is, in nats a choice.', decimal],
    ['logprobGap', 'Log-probability gap', 'Sampler against trainer. Near 0 is right.', tiny],
  ] as const;
  const WHERE_MEASURED = [
    ['valueLoss', 'Value loss', 'Half the critic’s squared error.', (value: number) => value.toPrecision(2)],
    ['successorLoss', 'Successor loss', 'On descriptions of the future.', decimal],
    ['refinedShare', 'Refined', 'Reviewed actions that were changed.', percent],
    ['stateLoss', 'State prediction', 'Loss on the next observation.', decimal],
    ['inverseLoss', 'Inverse dynamics', 'Loss on the action taken.', decimal],
  ] as const;

  const metrics = $derived(run?.metrics ?? []);
  const gauges = $derived([
    // NLAC has no advantages, and compares no probabilities.
    ...ALWAYS.filter(([name]) => name === 'entropy' || metrics[0]?.successorLoss === undefined),
    ...WHERE_MEASURED.filter(([name]) => metrics.at(-1)?.[name] !== undefined),
  ]);
</script>

<section class="card" aria-label="Health of the run">
  {#each gauges as [name, title, meaning, format] (name)}
    <Gauge {title} {meaning} {format} values={metrics.flatMap((row) => row[name] ?? [])} />
  {/each}
  <Gauge
    title="Tokens a second"
    meaning="Played and learned from."
    values={run?.tokensPerSecond ?? []}
    format={(value) => Math.round(value).toLocaleString('en')}
  />
</section>

<style>
  section {
    display: grid;
    grid-template-columns: 1fr 1fr;
    align-content: start;
    gap: 0.9rem 1.2rem;
  }
</style>
