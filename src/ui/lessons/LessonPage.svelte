<script lang="ts">
  import { untrack } from 'svelte';
  import { messageOf } from '../../core/errors.ts';
  import type { Lesson } from '../../lessons/lessons.ts';
  import type { Recording } from '../../lessons/recording.ts';
  import { contendersOf } from '../../training/comparison/contenders.ts';
  import CopyField from '../components/CopyField.svelte';
  import Comparison from '../experiments/Comparison.svelte';
  import { histories } from '../experiments/histories.svelte.ts';
  import MemberList from '../experiments/MemberList.svelte';
  import QueueProgress from '../experiments/QueueProgress.svelte';
  import { addressOf, route } from '../state/route.svelte.ts';
  import Exhibit from './Exhibit.svelte';
  import type { LiveLesson } from './live-lesson.svelte.ts';
  import Question from './Question.svelte';
  import { fetchRecording } from './recordings.ts';

  const { lesson, live }: { lesson: Lesson; live: LiveLesson } = $props();

  let recording = $state.raw<Recording>();
  let loadFault = $state<string>();
  const linkedSeed = $derived(/^\d{1,15}$/.test(route.get('seed') ?? '') ? Number(route.get('seed')) : undefined);
  let seed: number | null = $derived(linkedSeed ?? untrack(() => live.seed) ?? 1);
  /** A link's seed is not answered with a run of another. */
  let wantsLive = $derived(linkedSeed === undefined || linkedSeed === untrack(() => live.seed));

  const { queue, members, hasRuns } = $derived(live);
  const isSeedValid = $derived(Number.isSafeInteger(seed) && seed! >= 0);
  const isForClass = $derived(route.get('class') !== undefined);
  const showsLive = $derived(wantsLive && Boolean(queue.state ?? live.results));
  const results = $derived(showsLive ? live.results : recording);
  const finished = $derived(live.measured.filter(({ history }) => history.after));
  const canGoOn = $derived(hasRuns && !live.isFinished && !queue.state);
  const faults = $derived([loadFault ?? [], live.fault ?? [], queue.faults].flat());
  const versions = $derived(String(members.map(({ id }) => histories.versionOf(id))));

  $effect(() => {
    fetchRecording(lesson.name).then(
      (loaded) => (recording = loaded),
      (error) => (loadFault = messageOf(error)),
    );
  });

  $effect(() => {
    void versions;
    untrack(() => void live.read());
  });

  /** The second click of a double click would stop what the first began. */
  function startOrStop({ detail: clicks }: MouseEvent): void {
    if (clicks > 1) return;
    if (queue.state) return queue.stop();
    if (!isSeedValid) return;
    wantsLive = true;
    void live.start(seed!);
  }

  function goOn(): void {
    wantsLive = true;
    void live.goOn();
  }
</script>

<div class="opening">
  <div class="stack idea">
    <h2>{lesson.title}</h2>
    <p class="summary">{lesson.summary}</p>
    <p>{lesson.idea}</p>
  </div>
  <Question {lesson} guess={live.guess} answer={(choice) => (live.guess = choice)} />
</div>

<section class="card" aria-label="The experiment">
  <div class="row spread">
    <div class="what">
      <p>
        <span class={['tag', { live: showsLive }]} data-testid="provenance">{showsLive ? 'Live' : 'Recorded'}</span>
        <strong>{lesson.experiment.task}</strong>
      </p>
      <p class="note">
        {#if showsLive}In this browser, on seed {live.seed} alone, so it has no interval.
          {#if finished.length < members.length}{finished.length} of {members.length} runs have finished.{/if}
          It is kept until you run this lesson again.
        {:else if recording}Real runs on three seeds, with {recording.madeWith}. Made by
          <code>{recording.command}</code>{/if}
      </p>
    </div>
    <div class="row">
      {#if live.results && !queue.state}
        <button onclick={() => (wantsLive = !showsLive)}>Show the {showsLive ? 'recording' : 'live run'}</button>
      {/if}
      {#if canGoOn}<button onclick={goOn}>Go on</button>{/if}
      <label class="row note">Seed <input type="number" min="0" aria-invalid={!isSeedValid} bind:value={seed} /></label>
      <button class="primary" aria-disabled={!queue.state && !isSeedValid} onclick={startOrStop}>
        {queue.state ? 'Stop' : 'Run it live'}
      </button>
    </div>
  </div>
  {#if !isSeedValid}<p class="alert" role="alert">Give the seed as a whole number, such as 1.</p>{/if}
  {#if lesson.exhibit === 'revisions'}
    <p class="note">
      A live run asks the chat model that is chosen under New run, in Train. At first that is WebLLM, which needs WebGPU
      and a download.
    </p>
  {/if}
  {#if queue.state}<QueueProgress label="Progress of the live runs" {members} />{/if}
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
      end={members[0]?.config.budget[results.unit]}
    />
    {#if showsLive && !isForClass}<MemberList {members} />{/if}
  </section>
{/if}

{#if !isForClass}
  <div class="card">
    <CopyField
      label="A link for a class: this lesson alone{isSeedValid ? ', with this seed' : ''}"
      text={addressOf(`lessons/${lesson.name}?${isSeedValid ? `seed=${seed}&` : ''}class`)}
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
