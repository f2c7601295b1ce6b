<!-- How one agent did on one set of tasks, and each of its episodes. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { EnvSettings } from '../../core/env.ts';
  import { percent } from '../../core/format.ts';
  import { environmentNamed } from '../../envs/registry.ts';
  import type { Question } from '../../envs/questions/set.ts';
  import { outcomeOf } from '../../training/evaluation.ts';
  import EpisodePlayer from '../components/EpisodePlayer.svelte';
  import KindBars from '../components/KindBars.svelte';
  import { hasPicture, sceneOf } from '../scenes.ts';
  import type { Showing } from './watching.svelte.ts';

  interface Props {
    env: EnvSettings;
    showing: Showing;
    /** Who played what. */
    caption: string;
    children: Snippet;
  }
  const { env, showing, caption, children }: Props = $props();

  const MAX_KINDS = 12;
  const MAX_LINES = 10;

  let onlyLost = $state(false);
  let index = $state(0);
  const { episodes, games } = $derived(showing);
  const { headline } = $derived(sceneOf(env));
  const outcome = $derived(outcomeOf(episodes));
  const kinds = $derived(Object.keys(outcome.byKind));
  const lost = $derived([...episodes.keys()].filter((i) => !episodes[i].success));
  const listed = $derived(onlyLost && lost.length > 0 ? lost : [...episodes.keys()]);
  const at = $derived(listed.includes(index) ? index : listed[0]);
  const episode = $derived(episodes[at]);
  const reference = $derived(environmentNamed(env.name).rowTexts?.(env) && (episode.task as Question).answer);
</script>

<div class="columns">
  <section class="card" aria-labelledby="episode-title">
    <div class="row spread">
      <h2 id="episode-title">Episode {at + 1}</h2>
      {#if games}<a href="#play?game={at}">Play it yourself</a>{/if}
    </div>
    {#if hasPicture(env)}<EpisodePlayer {env} {episode} />
    {:else}
      <dl>
        <dt class="note">It was asked</dt>
        <dd>{episode.intro}</dd>
        <dt class="note">It answered</dt>
        <dd><strong>{episode.steps[0].action}</strong></dd>
        {#if reference}
          <dt class="note">The file’s answer</dt>
          <dd>{reference}</dd>
        {/if}
        <dt class="note">{episode.success ? 'It won' : 'It lost'}</dt>
        <dd>{episode.steps[0].observation}</dd>
      </dl>
    {/if}
    {#if games}<p class="note">{games[at].path}</p>{/if}
  </section>

  <section class="card results" aria-labelledby="result-title">
    <div class="row spread">
      <div>
        <h2 id="result-title">Won {episodes.length - lost.length} of {episodes.length}</h2>
        <p class="note">{caption}</p>
      </div>
      <p class="figure">{percent(outcome.success)}</p>
    </div>
    {#if kinds.length > 1 && kinds.length <= MAX_KINDS}<KindBars {kinds} rates={outcome.byKind} />{/if}
    <div class="row spread">
      {#if lost.length > 0}
        <label class="chip"><input type="checkbox" bind:checked={onlyLost} />Only its failures</label>
      {/if}
      {@render children()}
    </div>
    <select
      size={Math.max(2, Math.min(MAX_LINES, listed.length))}
      aria-label="Episodes"
      bind:value={() => at, (chosen) => (index = chosen)}
    >
      {#each listed as i (i)}
        <option value={i}>
          {episodes[i].success ? '✓ won' : '✕ lost'} · {i + 1}. {headline(episodes[i], env).slice(0, 200)}
        </option>
      {/each}
    </select>
  </section>
</div>

<style>
  section {
    overflow-wrap: anywhere;
  }
  .results > .spread:first-child {
    flex-wrap: nowrap;
  }
  .figure {
    white-space: nowrap;
  }
  dd {
    margin-bottom: 0.7rem;
    font-size: 1.1rem;
    white-space: pre-wrap;
  }
  select {
    padding: 0.3rem;
  }
  option {
    padding: 0.25rem 0.5rem;
    overflow: hidden;
    border-radius: 0.35rem;
    text-overflow: ellipsis;
  }
  @media (max-width: 860px) {
    .results {
      order: -1;
    }
  }
</style>
