<!-- The curves and episodes of a run, or without one what the draft would begin with. -->
<script lang="ts">
  import { algorithmNamed } from '../../algorithms/registry.ts';
  import { bandit } from '../../envs/bandit/index.ts';
  import BreakdownCard from '../components/BreakdownCard.svelte';
  import EpisodeCard from '../components/EpisodeCard.svelte';
  import HealthCard from '../components/HealthCard.svelte';
  import SuccessCard from '../components/SuccessCard.svelte';
  import { hasPicture, teamOf } from '../scenes.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';

  const { run }: { run?: RunRecord } = $props();

  const config = $derived(run?.config ?? settings.usable);
  const { reasoning } = $derived(algorithmNamed(config.algorithm.name));
</script>

<div class="columns">
  <div class="stack">
    {#if config.env.name === bandit.name}
      {#await import('../bandit/OptimumCard.svelte') then { default: OptimumCard }}<OptimumCard {run} />{/await}
    {/if}
    {#if run?.results}
      {#await import('../task/ResultCard.svelte') then { default: ResultCard }}<ResultCard
          results={run.results}
        />{/await}
    {/if}
    <SuccessCard {run} {config} />
    {#if run}<HealthCard {run} {config} />{/if}
  </div>
  <div class="stack">
    <EpisodeCard {run} {config} />
    {#if run && (!hasPicture(config.env) || !teamOf(config.env))}<BreakdownCard {run} />{/if}
  </div>
</div>
{#if run && reasoning === 'reviews'}
  {#await import('../language/ReviewsCard.svelte') then { default: ReviewsCard }}<ReviewsCard {run} />{/await}
{:else if run && reasoning === 'revisions'}
  {#await import('../language/RevisionsCard.svelte') then { default: RevisionsCard }}<RevisionsCard {run} />{/await}
{/if}
