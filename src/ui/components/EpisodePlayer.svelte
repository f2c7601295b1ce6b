<script lang="ts">
  import type { EnvSettings } from '../../core/env.ts';
  import type { CreditedEpisode } from '../../training/inspect/sample-group.ts';
  import { sceneOf, teamOf } from '../scenes.ts';
  import ScenePicture from './ScenePicture.svelte';
  import StepList from './StepList.svelte';

  interface Props {
    env: EnvSettings;
    episode: CreditedEpisode;
    scale?: number;
    /** Called when a person takes over. */
    ontouch?: () => void;
    /** Called a moment after the replay has reached its end. */
    onend?: () => void;
  }
  const { env, episode, scale, ontouch, onend }: Props = $props();

  const STEP_MILLISECONDS = 450;
  const REST_MILLISECONDS = 1500;
  const animates = !matchMedia('(prefers-reduced-motion: reduce)').matches;

  // Both start afresh with each episode.
  let at = $derived(episode && 0);
  let playing = $derived(episode && animates);

  const { headline, gist, stepMilliseconds = STEP_MILLISECONDS } = $derived(sceneOf(env));
  const finished = $derived(at === episode.steps.length);

  $effect(() => {
    if (!playing) return;
    const next = at + 1;
    const timer = finished
      ? setTimeout(() => onend?.(), REST_MILLISECONDS)
      : setTimeout(() => (at = next), stepMilliseconds);
    return () => clearTimeout(timer);
  });

  function seek(step: number): void {
    playing = false;
    at = step;
    ontouch?.();
  }

  function toggle(): void {
    const start = finished || !playing;
    seek(finished ? 0 : at);
    playing = start;
  }
</script>

<p class="task">
  {headline(episode, env)}
  <span class="note">{episode.success ? 'won in' : 'not won after'} {episode.steps.length} steps</span>
</p>
<ScenePicture {env} task={episode.task} intro={episode.intro} steps={episode.steps.slice(0, at)} revealed />
<div class="row transport">
  <button class="small" onclick={toggle}>{playing && !finished ? 'Hold' : 'Replay'}</button>
  <input
    type="range"
    aria-label="Position in the episode"
    min="0"
    max={episode.steps.length}
    bind:value={() => at, seek}
  />
</div>
<StepList
  steps={gist ? episode.steps.map((step) => ({ ...step, observation: gist(step.observation) })) : episode.steps}
  team={teamOf(env)}
  intro={episode.intro}
  advantages={episode.advantages}
  predictions={episode.predictions}
  {scale}
  {at}
  select={seek}
/>

<style>
  .task {
    font-weight: 600;
    overflow-wrap: anywhere;
  }
  .task span {
    margin-left: 0.3rem;
    font-weight: 400;
    white-space: nowrap;
  }
  .transport {
    flex-wrap: nowrap;
  }
  button {
    width: 4.4rem;
  }
  input {
    flex: 1;
    min-width: 0;
  }
</style>
