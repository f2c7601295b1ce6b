<script lang="ts">
  import { percent } from '../../core/format.ts';
  import { valueAt } from '../../training/settings-fields.ts';
  import Controls from '../components/Controls.svelte';
  import EpisodeCard from '../components/EpisodeCard.svelte';
  import Gauge from '../components/Gauge.svelte';
  import KindBars from '../components/KindBars.svelte';
  import SuccessCard from '../components/SuccessCard.svelte';
  import { settings } from '../state/settings.svelte.ts';
  import { training } from '../state/training.svelte.ts';

  const run = $derived(training.current);
  const metrics = $derived(run?.metrics ?? []);
  const kinds = $derived(valueAt(run?.config ?? settings.draft, 'env.kinds') as string[]);
</script>

<div class="stack">
  <Controls />
  <div class="columns">
    <div class="stack">
      <SuccessCard />
      <div class="pair">
        <section class="card" aria-labelledby="kinds-title">
          <div class="row spread">
            <h2 id="kinds-title">By task type</h2>
            <p class="note">Ticks: after the warm start</p>
          </div>
          <KindBars {kinds} rates={run?.heldOut.at(-1)?.outcome.byKind} earlier={run?.heldOut[0]?.outcome.byKind} />
        </section>
        <section class="card gauges" aria-label="Health of the run">
          <Gauge
            title="Zero advantage"
            meaning="Share of steps that teach nothing."
            values={metrics.flatMap(({ zeroAdvantage }) => zeroAdvantage ?? [])}
            format={percent}
          />
          <Gauge
            title="Entropy"
            meaning="How unsure it is, in nats a choice."
            values={metrics.map(({ entropy }) => entropy)}
            format={(value) => value.toFixed(2)}
          />
          <Gauge
            title="Log-probability gap"
            meaning="Sampler against trainer. Near 0 is right."
            values={metrics.map(({ logprobGap }) => logprobGap)}
            format={(value) => (value ? value.toExponential(0) : '0')}
          />
          <Gauge
            title="Tokens a second"
            meaning="Played and learned from."
            values={run?.tokensPerSecond ?? []}
            format={(value) => Math.round(value).toLocaleString('en')}
          />
        </section>
      </div>
    </div>
    <EpisodeCard />
  </div>
</div>

<style>
  .pair {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(21rem, 100%), 1fr));
    gap: var(--gap);
  }
  .gauges {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: 0.9rem 1.2rem;
  }
</style>
