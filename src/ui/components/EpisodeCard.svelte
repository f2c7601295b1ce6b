<script lang="ts">
  import { untrack } from 'svelte';
  import type { EnvSettings } from '../../core/env.ts';
  import type { Episode } from '../../core/episode.ts';
  import { environmentNamed } from '../../envs/registry.ts';
  import type { Config } from '../../training/config/config.ts';
  import { warmStepsOf } from '../../training/config/roles.ts';
  import { heldOutBatch } from '../../training/rollout/batches.ts';
  import { LocalEnvBatch } from '../../training/rollout/env-batch.ts';
  import { playScript } from '../../training/rollout/teacher.ts';
  import { hasPicture, sceneOf } from '../scenes.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import { paceOf } from '../state/run-status.ts';
  import EpisodePlayer from './EpisodePlayer.svelte';
  import GroupTable from './GroupTable.svelte';
  import Verdicts from './Verdicts.svelte';

  const { run, config }: { run?: RunRecord; config: Config } = $props();

  /** Iterations come faster than anyone can read, so the card moves on only when a replay has ended. */
  let shown = $state.raw<RunRecord['sample']>();
  let held = $state(false);
  let member = $derived(Math.max(0, shown?.group.findIndex(({ success }) => success) ?? 0));
  /** Something to look at before there is an agent. */
  let example = $state.raw<{ env: EnvSettings; group: Episode[] }>();

  const pace = $derived(run && paceOf(run.status));
  const display = $derived(shown && run ? { env: run.config.env, group: shown.group } : example);
  const isReplay = $derived(display && hasPicture(display.env));
  const rewardNames = $derived(display && sceneOf(display.env).rewardNames?.(display.env));
  const scale = $derived(
    Math.max(0, ...(shown?.group.flatMap(({ advantages = [] }) => advantages.map(Math.abs)) ?? [])),
  );

  function showLatest(): void {
    shown = run?.sample;
    held = false;
  }

  async function playExample({ env, evaluation, ...rest }: Config): Promise<void> {
    const environment = environmentNamed(env.name);
    if (!environment.scriptedPlayer || environment.scoredOutside?.(env)) return void (example = undefined);
    const batch = heldOutBatch({ ...rest, env, evaluation: { ...evaluation, episodes: 4, samples: 1 } });
    example = { env, group: await playScript({ envs: new LocalEnvBatch(), settings: env }, batch.slice(-1)) };
  }

  $effect(() => void (shown || playExample(config)));

  $effect(() => {
    const sample = run?.sample;
    void pace;
    untrack(() => {
      if (!sample || !shown || pace === 'step' || (pace !== 'run' && !isReplay) || (!pace && !held)) showLatest();
    });
  });

  $effect(() => {
    if (isReplay || pace !== 'run') return;
    const timer = setInterval(showLatest, 2000);
    return () => clearInterval(timer);
  });
</script>

<section class="card" aria-labelledby="episode-title">
  <div class="row spread">
    <h2 id="episode-title">
      {#if shown}{isReplay ? 'Episode' : 'Group'} from iteration {shown.iteration}{:else}{example
          ? 'The scripted player'
          : 'Episodes'}{/if}
    </h2>
    {#if shown}
      <div class="row">
        <a class="note" href="#microscope?run={run?.id}&iteration={shown.iteration}">Examine its credit</a>
        <button class="small" aria-disabled={shown === run?.sample} onclick={showLatest}>Latest</button>
      </div>
    {/if}
  </div>
  {#if shown && isReplay}
    <div class="row members" role="group" aria-label="Attempts at this task">
      <span class="note">Attempts</span>
      {#each shown.group as { success }, i (i)}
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
  {#if display && isReplay}
    <EpisodePlayer
      env={display.env}
      episode={display.group[member]}
      {scale}
      ontouch={() => (held = true)}
      onend={() => !held && pace !== 'pause' && showLatest()}
    />
  {:else if display}
    <GroupTable group={display.group} {scale} {rewardNames} />
  {:else}
    <p class="note">They show here once training starts.</p>
  {/if}
  {#if shown?.group[member]?.verdicts}<Verdicts verdicts={shown.group[member].verdicts ?? []} />{/if}
  <p class="row note">
    {#if shown?.group[0].advantages}
      <span><i style:background="var(--gain)"></i> positive advantage</span>
      <span><i style:background="var(--loss)"></i> negative</span>
    {:else if !shown && example && warmStepsOf(config) > 0 && config.warmStart.teacher === 'script'}
      <span>The warm start imitates this player.</span>
    {/if}
    {#if display && !rewardNames}<span>{isReplay ? '★ milestone' : 'R: a reward function'}</span>{/if}
  </p>
</section>

<style>
  .card {
    gap: 0.6rem;
  }
  a {
    color: var(--accent);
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
