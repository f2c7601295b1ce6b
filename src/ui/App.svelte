<script lang="ts">
  import { untrack } from 'svelte';
  import ConsentDialog from './components/ConsentDialog.svelte';
  import DeviceBadge from './components/DeviceBadge.svelte';
  import { offline } from './state/offline.svelte.ts';
  import { arrive } from './state/arrival.ts';
  import { route } from './state/route.svelte.ts';
  import { settings } from './state/settings.svelte.ts';
  import { theme } from './state/theme.svelte.ts';
  import { training } from './state/training.svelte.ts';
  import { takeDrop } from './take-drop.ts';
  import { VIEWS, type View } from './views.ts';

  const shown = $derived(VIEWS.find(({ name }) => name === route.view) ?? VIEWS[0]);
  const link = $derived(route.get('link'));
  const isOneLesson = $derived(shown.name === 'lessons' && route.get('class') !== undefined);
  const offered = $derived(isOneLesson ? [] : VIEWS.filter(({ forClass }) => forClass || !settings.controls));
  let loading = $state.raw<Record<string, ReturnType<NonNullable<View['load']>>>>({});
  let dragging = $state(false);

  $effect(() => {
    document.title = shown === VIEWS[0] ? 'Gymlet' : `${shown.label} · Gymlet`;
    if (shown.load && !loading[shown.name]) loading = { ...loading, [shown.name]: shown.load() };
  });
  $effect(() => {
    const text = link;
    untrack(() => void arrive(text));
  });

  function dragOver(event: DragEvent): void {
    dragging = event.dataTransfer?.types.includes('Files') ?? false;
    if (dragging) event.preventDefault();
  }

  function drop(event: DragEvent): void {
    dragging = false;
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    void takeDrop(event.dataTransfer);
  }
</script>

<svelte:window
  onbeforeunload={(event) => (training.pace || training.unsaved) && event.preventDefault()}
  ondragover={dragOver}
  ondragleave={() => (dragging = false)}
  ondrop={drop}
/>

<header>
  <h1><img src="./icon.svg" alt="" />Gymlet</h1>
  <div class="device"><DeviceBadge /></div>
  {#if offline.update && !training.pace}<button class="small" onclick={offline.update}>Update Gymlet</button>{/if}
  <button class="small" onclick={() => theme.toggle()}>{theme.dark ? 'Light' : 'Dark'} theme</button>
  {#if offered.length > 0}
    <nav aria-label="Views">
      {#each offered as view (view.name)}
        <a href="#{view.name}" class={view.name} aria-current={view === shown ? 'page' : undefined}>{view.label}</a>
      {/each}
    </nav>
  {/if}
</header>

<main>
  <!-- All stay mounted, so that a look at another view loses nothing. -->
  {#each VIEWS as view (view.name)}
    <div hidden={view !== shown}>
      {#if view.Page}<view.Page />{:else if view.name in loading}
        {#await loading[view.name] then { default: Page }}
          <Page />
        {:catch}
          <p class="alert" role="alert">This view could not be loaded. Check the connection, and reload the page.</p>
        {/await}
      {/if}
    </div>
  {/each}
</main>

<ConsentDialog />
{#if dragging}<div class="drop">
    Drop your own tasks, runs, episodes, a plugin, ALFWorld games or a table for 20 Questions
  </div>{/if}

<style>
  header,
  main {
    max-width: 96rem;
    margin: 0 auto;
    padding: 0 1.5rem;
  }
  main {
    padding-bottom: 2rem;
  }
  header {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 0.6rem 1rem;
    padding-block: 0.9rem;
  }
  h1 {
    display: flex;
    align-items: center;
    gap: 0.55rem;
    margin-right: 1rem;
    font-size: 1.35rem;
    letter-spacing: -0.03em;
  }
  img {
    width: 1.8rem;
    height: 1.8rem;
  }
  nav {
    display: flex;
    flex-wrap: wrap;
    gap: 0.25rem;
    width: 100%;
  }
  nav a {
    padding: 0.45rem 0.8rem;
    border-radius: 0.55rem;
    color: var(--muted);
    font-weight: 550;
    text-decoration: none;
    white-space: nowrap;
  }
  nav a:hover,
  nav a[aria-current] {
    color: var(--text);
  }
  nav a[aria-current] {
    background: var(--card);
    box-shadow: 0 0 0 1px var(--line);
  }
  .device,
  nav .play {
    margin-left: auto;
  }
  .drop {
    position: fixed;
    inset: 1rem;
    display: grid;
    place-items: center;
    border: 3px dashed var(--accent);
    border-radius: 1rem;
    background: color-mix(in srgb, var(--card) 92%, transparent);
    padding: 1rem;
    font-size: 1.5rem;
    text-align: center;
    font-weight: 650;
    pointer-events: none;
  }
  @media (max-width: 860px) {
    header,
    main {
      padding-inline: 0.75rem;
    }
    h1 {
      margin-right: auto;
    }
    nav {
      order: 2;
      gap: 0;
    }
    nav a,
    nav .play {
      margin: 0;
      padding: 0.4rem 0.55rem;
      font-size: 0.9rem;
    }
    .device {
      order: 1;
      width: 100%;
    }
  }
</style>
