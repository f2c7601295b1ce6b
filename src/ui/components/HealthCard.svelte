<script lang="ts">
  import type { Config } from '../../training/config/config.ts';
  import { policyKind } from '../../training/config/roles.ts';
  import { methodMetrics, ownMetrics, rolloutMetrics, seriesOf } from '../../training/metrics.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import Gauge from './Gauge.svelte';

  const { run, config }: { run: RunRecord; config: Config } = $props();

  /** A task can have hundreds of reward functions. The rest are in the run's files. */
  const MAX_GAUGES = 22;

  const rows = $derived(run.metrics);
  const gauges = $derived(
    [
      ...Object.entries(ownMetrics(config, rows)).slice(0, MAX_GAUGES),
      ...Object.entries({ ...methodMetrics(config), ...rolloutMetrics(config) }).slice(0, MAX_GAUGES),
    ].map(([name, metric]) => ({ name, ...metric, values: seriesOf(rows, name) })),
  );
</script>

<section class="card" aria-label="Health of the run">
  {#each gauges as { name, title, description, format, values } (name)}
    <Gauge {title} meaning={description} {format} {values} />
  {/each}
  {#if policyKind(config) !== 'chat'}
    <Gauge
      title="Tokens a second"
      meaning="Played and learned from."
      values={run.tokensPerSecond}
      format={(value) => Math.round(value).toLocaleString('en')}
    />
  {/if}
</section>

<style>
  section {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(9rem, 1fr));
    align-content: start;
    gap: 0.9rem 1.2rem;
  }
</style>
