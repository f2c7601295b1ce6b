<script lang="ts">
  import { LESSONS } from '../../lessons/lessons.ts';
  import LessonPage from '../lessons/LessonPage.svelte';
  import { LiveLesson } from '../lessons/live-lesson.svelte.ts';
  import { route } from '../state/route.svelte.ts';

  /** They outlast a lesson's page, so a live run goes on while something else is looked at. */
  const lives = LESSONS.map((one) => new LiveLesson(one));
  const index = $derived(route.view === 'lessons' ? LESSONS.findIndex(({ name }) => name === route.page) : -1);
  const [lesson, next] = $derived([LESSONS[index], LESSONS[index + 1]]);
</script>

{#if lesson}
  <div class="stack">
    {#key lesson}<LessonPage {lesson} live={lives[index]} />{/key}
    {#if route.get('class') === undefined}
      <p class="row spread">
        <a href="#lessons">All lessons</a>
        {#if next}<a href="#lessons/{next.name}" onclick={() => scrollTo(0, 0)}>Next: {next.title}</a>
        {:else}<a href="#editor">Now write an estimator of your own</a>{/if}
      </p>
    {/if}
  </div>
{:else}
  <div class="heading">
    <h2>Who gets the credit?</h2>
    <p>
      Six short lessons. Each asks for a prediction, opens on a recording of real runs, and can run them again in this
      tab.
    </p>
  </div>
  <ol>
    {#each LESSONS as { name, title, summary }, i (name)}
      <li>
        <a class="card" href="#lessons/{name}">
          <span class="number" aria-hidden="true">{i + 1}</span>
          <h3>{title}</h3>
          <p>{summary}</p>
          {#if lives[i].queue.state}<span class="tag">Training</span>
          {:else if lives[i].hasRuns}<span class="tag">Your run, seed {lives[i].seed}</span>{/if}
        </a>
      </li>
    {/each}
  </ol>
{/if}

<style>
  .heading {
    padding: 1.2rem 0.25rem 1.6rem;
  }
  h2 {
    font-size: 2rem;
    letter-spacing: -0.03em;
  }
  .heading p,
  li p {
    color: var(--muted);
    font-size: 1.05rem;
  }
  ol {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(25rem, 100%), 1fr));
    gap: var(--gap);
  }
  .tag {
    position: absolute;
    inset: 1.5rem 1.5rem auto auto;
  }
  .card {
    position: relative;
    gap: 0.3rem;
    height: 100%;
    padding: 1.5rem;
    color: inherit;
    text-decoration: none;
  }
  .card:hover {
    border-color: var(--accent);
  }
  .number {
    color: var(--accent);
    font-size: 1.8rem;
    font-weight: 700;
  }
  h3 {
    font-size: 1.25rem;
    letter-spacing: -0.02em;
  }
</style>
