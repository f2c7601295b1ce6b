<script lang="ts">
  import { untrack } from 'svelte';
  import { LESSONS } from '../../lessons/lessons.ts';
  import LessonPage from '../lessons/LessonPage.svelte';
  import { route } from '../state/route.svelte.ts';

  /** The open lesson stays while another view is looked at, and so does its live run. */
  let index = $state(-1);
  $effect.pre(() => {
    const { view, page } = route;
    if (view === 'lessons') untrack(() => (index = LESSONS.findIndex(({ name }) => name === page)));
  });
  const [lesson, next] = $derived([LESSONS[index], LESSONS[index + 1]]);
</script>

{#if lesson}
  <div class="stack">
    {#key lesson}<LessonPage {lesson} />{/key}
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
  .card {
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
