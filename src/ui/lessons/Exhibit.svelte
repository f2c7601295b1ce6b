<!-- The close-up of a lesson: something from inside its first run. -->
<script lang="ts">
  import type { Lesson } from '../../lessons/lessons.ts';
  import { lessonRuns, type Results } from '../../lessons/recording.ts';
  import EpisodePlayer from '../components/EpisodePlayer.svelte';
  import ReviewsCard from '../language/ReviewsCard.svelte';
  import RevisionsCard from '../language/RevisionsCard.svelte';
  import CreditBench from '../microscope/CreditBench.svelte';
  import OneUpdate from '../microscope/OneUpdate.svelte';
  import { Scope } from '../microscope/scope.svelte.ts';
  import PolicyBars from './PolicyBars.svelte';

  const { lesson, results }: { lesson: Lesson; results: Results } = $props();

  const config = $derived(lessonRuns(lesson, [1])[0].config);
  const { sample, revisions, policies } = $derived(results);
  const only = $derived(lesson.experiment.algorithms);
  const scope = $derived(
    Object.assign(new Scope(), { origin: { title: lesson.title, config }, group: sample?.group ?? [] }),
  );
</script>

{#snippet guide(title: string)}
  <div>
    <h2>{title}</h2>
    <p class="look">{lesson.look}</p>
  </div>
{/snippet}

{#if lesson.exhibit === 'policies'}
  <section class="card" aria-label="Close-up">
    {@render guide('What each has learned')}
    <PolicyBars {policies} {config} />
  </section>
{:else if lesson.exhibit === 'revisions' && revisions}
  <p class="notice">{lesson.look}</p>
  <RevisionsCard run={{ revisions }} fromFirst />
{:else if !sample}
  <p class="card note">The close-up appears when the first run has ended.</p>
{:else if lesson.exhibit === 'credit'}
  <section class="card" aria-label="Close-up">
    {@render guide(`A group from iteration ${sample.iteration}, picked to show it`)}
    <CreditBench {scope} {only} />
  </section>
  <OneUpdate {scope} {only} />
{:else if lesson.exhibit === 'predictions'}
  <section class="card" aria-label="Close-up">
    {@render guide(`An episode from iteration ${sample.iteration}`)}
    {const predictions = $derived(sample.group.flatMap((episode) => episode.predictions ?? []).filter(Boolean))}
    <p class="note">
      In this episode’s group, {predictions.filter((one) => one!.predicted === one!.real).length} of {predictions.length}
      predictions were exact.
    </p>
    <div class="player stack"><EpisodePlayer env={config.env} episode={sample.group[0]} scale={3} /></div>
  </section>
{:else if sample.reviews}
  <p class="notice">{lesson.look}</p>
  {#key sample}<ReviewsCard
      still
      run={{ reviews: { iteration: sample.iteration, rows: sample.reviews.slice(0, 3) } }}
    />{/key}
{/if}

<style>
  .look {
    color: var(--muted);
  }
  .player {
    gap: 0.6rem;
    width: min(44rem, 100%);
    margin-inline: auto;
  }
</style>
