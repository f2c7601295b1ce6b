<script lang="ts">
  import { untrack } from 'svelte';
  import { scriptedExample } from '../alfworld/scripted-example.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { training } from '../state/training.svelte.ts';
  import EpisodePlayer from './EpisodePlayer.svelte';

  /** Iterations come faster than anyone can read, so the card moves on only when a replay has ended. */
  let shown = $state.raw<typeof training.sample>();
  let held = $state(false);
  let member = $derived(Math.max(0, shown?.group.findIndex(({ success }) => success) ?? 0));

  const example = $derived(scriptedExample((settings.checked.config ?? settings.baseline).env));
  const scale = $derived(
    Math.max(0, ...(shown?.group.flatMap(({ advantages = [] }) => advantages.map(Math.abs)) ?? [])),
  );

  function showLatest(): void {
    shown = training.sample;
    held = false;
  }

  $effect(() => {
    const { sample, pace } = training;
    untrack(() => {
      if (!sample || !shown || pace === 'step' || (pace === undefined && !held)) showLatest();
    });
  });
</script>

<section class="card" aria-labelledby="episode-title">
  <div class="row spread">
    <h2 id="episode-title">{shown ? `Episode from iteration ${shown.iteration}` : 'The scripted player'}</h2>
    {#if shown}
      <button class="small" aria-disabled={shown === training.sample} onclick={showLatest}>Latest</button>
    {/if}
  </div>
  {#if shown}
    <div class="row members" role="group" aria-label="Attempts at this task">
      <span class="note">Attempts</span>
      {#each shown.group.slice(0, 32) as { success }, i (i)}
        <button
          class={['small', { won: success }]}
          aria-pressed={i === member}
          aria-label="Attempt {i + 1}, {success ? 'won' : 'lost'}"
          onclick={() => ([member, held] = [i, true])}
        >
          {success ? '✓' : '✕'}
        </button>
      {/each}
    </div>
  {/if}
  <EpisodePlayer
    episode={shown?.group[member] ?? example}
    {scale}
    ontouch={() => (held = true)}
    onend={() => !held && training.pace !== 'pause' && showLatest()}
  />
  <p class="row note">
    {#if shown?.group[0].advantages}
      <span><i style:background="var(--gain)"></i> positive advantage</span>
      <span><i style:background="var(--loss)"></i> negative</span>
    {:else if !shown}
      <span>The warm start imitates this player.</span>
    {/if}
    <span>★ milestone</span>
  </p>
</section>

<style>
  .card {
    gap: 0.6rem;
  }
  .members {
    gap: 0.3rem;
  }
  .members span {
    margin-right: 0.3rem;
  }
  .members button {
    width: 1.9rem;
    padding: 0;
    color: var(--muted);
  }
  .members .won {
    background: color-mix(in srgb, var(--gain) 22%, var(--card));
    color: var(--text);
  }
  [aria-pressed='true'] {
    box-shadow: inset 0 0 0 2px var(--text);
  }
  i {
    display: inline-block;
    width: 0.7rem;
    height: 0.7rem;
    border-radius: 0.2rem;
  }
  p {
    column-gap: 1rem;
  }
  @media (max-width: 520px) {
    .members span {
      display: none;
    }
  }
</style>
