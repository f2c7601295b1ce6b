<script lang="ts">
  import { mean } from '../../core/arrays.ts';
  import { messageOf } from '../../core/errors.ts';
  import type { Lesson } from '../../lessons/lessons.ts';
  import type { Recording } from '../../lessons/recording.ts';
  import { contendersOf } from '../../training/comparison/contenders.ts';
  import CopyField from '../components/CopyField.svelte';
  import Comparison from '../experiments/Comparison.svelte';
  import { addressOf, route } from '../state/route.svelte.ts';
  import Exhibit from './Exhibit.svelte';
  import { LiveLesson } from './live-lesson.svelte.ts';
  import Question from './Question.svelte';
  import { fetchRecording } from './recordings.ts';

  const { lesson }: { lesson: Lesson } = $props();

  const live = $derived(new LiveLesson(lesson));
  let recording = $state.raw<Recording>();
  let loadFault = $state<string>();
  let guess = $state<number>();
  let seed = $state(Number(route.get('seed') ?? 1));
  let showsLive = $state(false);

  const { queue } = $derived(live);
  const results = $derived(showsLive ? live.results : recording);
  const finished = $derived(live.measured.filter(({ history }) => history.after));
  const faults = $derived([loadFault ?? [], live.fault ?? [], queue.faults].flat());
  const activity = $derived(live.runs.map(({ id }) => queue.standings[id]?.activity).find(Boolean));

  $effect(() => {
    fetchRecording(lesson.name).then(
      (loaded) => (recording = loaded),
      (error) => (loadFault = messageOf(error)),
    );
    return () => queue.stop();
  });

  async function runLive(): Promise<void> {
    showsLive = true;
    await live.start(seed);
    if (!live.results) showsLive = false;
  }
</script>

<div class="opening">
  <div class="stack idea">
    <h2>{lesson.title}</h2>
    <p class="summary">{lesson.summary}</p>
    <p>{lesson.idea}</p>
  </div>
  <Question {lesson} {guess} answer={(choice) => (guess = choice)} />
</div>

<section class="card" aria-label="The experiment">
  <div class="row spread">
    <div class="what">
      <p>
        <span class={['tag', { live: showsLive }]} data-testid="provenance">{showsLive ? 'Live' : 'Recorded'}</span>
        <strong>{lesson.experiment.task}</strong>
      </p>
      <p class="note">
        {#if showsLive}In this tab, on one seed, so it has no interval.
        {:else if recording}Real runs on three seeds, with {recording.madeWith}. Made by
          <code>{recording.command}</code>{/if}
      </p>
    </div>
    <div class="row">
      {#if live.results && !queue.state}
        <button onclick={() => (showsLive = !showsLive)}>Show the {showsLive ? 'recording' : 'live run'}</button>
      {/if}
      <label class="row note">Seed <input type="number" min="0" bind:value={seed} /></label>
      <button class="primary" onclick={() => (queue.state ? queue.stop() : runLive())}>
        {queue.state ? 'Stop' : 'Run it live'}
      </button>
    </div>
  </div>
  {#if lesson.exhibit === 'revisions'}
    <p class="note">
      A live run asks the chat model that the dashboard names. At first that is WebLLM, which needs WebGPU and a
      download.
    </p>
  {/if}
  {#if queue.state}
    <progress
      aria-label="Progress of the live runs"
      value={mean(live.runs.map(({ id }) => queue.standings[id]?.progress ?? 0))}
    ></progress>
    {#if activity}<p class="note activity">{activity}</p>{/if}
  {/if}
  {#each faults as fault, i (i)}<p class="alert" role="alert">{fault}</p>{/each}
</section>

{#if results}
  <Exhibit {lesson} {results} />
  <section class="card" aria-label="Results">
    <Comparison
      title={lesson.title}
      contenders={showsLive ? contendersOf(finished, results.unit) : results.contenders}
      drawn={results.contenders}
      unit={results.unit}
      end={live.runs[0]?.config.budget[results.unit]}
    />
  </section>
{/if}

{#if route.get('class') === undefined}
  <div class="card">
    <CopyField
      label="A link for a class: this lesson alone, with this seed"
      text={addressOf(`lessons/${lesson.name}?seed=${seed}&class`)}
    />
  </div>
{/if}

<style>
  .opening {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr));
    gap: var(--gap) 3rem;
  }
  .idea {
    gap: 0.6rem;
    padding: 0.6rem 0.25rem;
    font-size: 1.08rem;
    line-height: 1.55;
  }
  h2 {
    font-size: 2rem;
    letter-spacing: -0.03em;
    line-height: 1.15;
  }
  .summary {
    color: var(--muted);
    font-size: 1.2rem;
  }
  .what {
    flex: 1 1 20rem;
    min-width: 0;
    overflow-wrap: anywhere;
  }
  .tag {
    margin-right: 0.3rem;
    background: var(--gold-wash);
    color: var(--gold);
  }
  .live {
    background: var(--accent);
    color: var(--on-accent);
  }
  input {
    width: 5rem;
    color: var(--text);
  }
</style>
