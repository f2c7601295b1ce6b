<script lang="ts">
  import { presetConfig } from '../../training/config/presets.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { needsOf, TASKS, type GalleryTask } from './gallery.ts';
  import TaskPicture from './TaskPicture.svelte';
  import { timingOf } from './timings.svelte.ts';

  const CARDS = TASKS.map((task) => {
    const [preset] = Object.keys(task.variants);
    return { task, preset, needs: needsOf(presetConfig(preset)) };
  });
  const id = $props.id();
  const chosenEnv = $derived(settings.draft.env.name);

  function choose({ env, title }: GalleryTask, preset: string): void {
    if (env !== chosenEnv) settings.choosePresetUndoably(preset, title);
  }

  /** Where the cards are one row that scrolls. */
  function centreChosen(list: HTMLElement): void {
    const card = list.children[TASKS.findIndex(({ env }) => env === chosenEnv)] as HTMLElement | undefined;
    if (card) list.scrollLeft = card.offsetLeft - (list.clientWidth - card.offsetWidth) / 2;
  }
</script>

<section aria-labelledby={id}>
  <div class="row spread">
    <h2 {id}>Choose what the agent learns</h2>
    <p class="note">Training happens in this tab, on this device.</p>
  </div>
  <ul {@attach centreChosen}>
    {#each CARDS as { task, preset, needs } (task.env)}
      {const isChosen = $derived(task.env === chosenEnv)}
      <li class={{ chosen: isChosen }}>
        <TaskPicture env={task.env} />
        {#if task.env === 'own-task'}
          <a href="#task" aria-current={isChosen} onclick={() => choose(task, preset)}>{task.title}</a>
        {:else}
          <button aria-pressed={isChosen} onclick={() => choose(task, preset)}>{task.title}</button>
        {/if}
        <p>{task.sentence}</p>
        <p class="cost">{isChosen ? needsOf(settings.draft) : needs} {timingOf(isChosen ? settings.preset : preset)}</p>
      </li>
    {/each}
  </ul>
</section>

<style>
  h2 {
    font-size: 1.25rem;
  }
  ul {
    display: grid;
    grid-template-columns: repeat(7, minmax(0, 1fr));
    gap: 0.75rem;
    margin-top: 0.6rem;
  }
  li {
    position: relative;
    display: flex;
    flex-direction: column;
    gap: 0.15rem;
    overflow: hidden;
    padding-bottom: 0.6rem;
    border: 1px solid var(--line);
    border-radius: 0.9rem;
    background: var(--card);
    overflow-wrap: anywhere;
  }
  li:hover {
    border-color: var(--muted);
  }
  li.chosen {
    border-color: var(--accent);
    box-shadow: 0 0 0 2px var(--accent);
  }
  li:has(:focus-visible) {
    outline: 2px solid var(--text);
    outline-offset: 3px;
  }
  a,
  button {
    min-height: 0;
    padding: 0.35rem 0.8rem 0;
    border: 0;
    outline: 0;
    background: none;
    color: var(--text);
    font-weight: 650;
    text-align: left;
    text-decoration: none;
  }
  /* The whole card can be pressed. */
  :is(a, button)::after {
    position: absolute;
    inset: 0;
    content: '';
  }
  li p {
    padding-inline: 0.8rem;
    font-size: 0.85rem;
    line-height: 1.3;
  }
  li .cost {
    margin-top: auto;
    padding-top: 0.15rem;
    color: var(--muted);
    font-size: 0.78rem;
  }
  /* One row that scrolls keeps Train on the first screen. */
  @media (max-width: 1100px), (max-height: 740px) {
    ul {
      grid-auto-columns: 11.5rem;
      grid-auto-flow: column;
      grid-template-columns: none;
      overflow-x: auto;
      padding: 5px 5px 0.6rem;
    }
  }
</style>
