<script lang="ts">
  import { onMount, untrack, type Component } from 'svelte';
  import { SvelteMap } from 'svelte/reactivity';
  import ConsentDialog from './components/ConsentDialog.svelte';
  import DeviceBadge from './components/DeviceBadge.svelte';
  import RunSwitcher from './components/RunSwitcher.svelte';
  import Toasts from './components/Toasts.svelte';
  import { offline } from './state/offline.svelte.ts';
  import { arrive } from './state/arrival.ts';
  import { route } from './state/route.svelte.ts';
  import { settings } from './state/settings.svelte.ts';
  import { storedRuns } from './state/stored-runs.svelte.ts';
  import { theme } from './state/theme.svelte.ts';
  import { runs } from './state/runs.svelte.ts';
  import { takeDrop } from './take-drop.ts';
  import { startDraft } from './train/start-draft.ts';
  import { PLACES, viewNamed, VIEWS, type Page } from './views.ts';

  const shown = $derived(viewNamed(route.view));
  const link = $derived(route.get('link'));
  const isOneLesson = $derived(shown.name === 'lessons' && route.get('class') !== undefined);
  const places = $derived(
    PLACES.map(({ label, views }) => ({
      label,
      views: views.filter(({ forClass }) => forClass || !settings.controls),
    })).filter(({ views }) => views.length > 0 && !isOneLesson),
  );
  const place = $derived(places.find(({ views }) => views.includes(shown)));
  /** A place opens on the view that was last open in it. */
  const lastViews = $state<Record<string, string>>({});
  /** Each stays mounted once it has been visited, so that a look at another view loses nothing. */
  const visited = new SvelteMap<Page, Component | Promise<{ default: Component }>>();
  let dragging = $state(false);

  $effect(() => {
    document.title = shown === VIEWS[0] ? 'Gymlet' : `${shown.label} · Gymlet`;
    if (place) lastViews[place.label] = shown.name;
  });
  $effect.pre(() => {
    const { page } = shown;
    if (!visited.has(page)) visited.set(page, 'Page' in page ? page.Page : page.load());
  });
  $effect.pre(() => void (document.documentElement.dataset.theme = theme.dark ? 'dark' : 'light'));
  $effect(() => {
    const text = link;
    untrack(() => void arrive(text));
  });

  onMount(() => void (offline.takeTrainRequest() && runs.restored.then(() => startDraft())));

  /** `dragenter` comes in place of `dragover` when the element under a file changes, and a drop then depends on it. */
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
  onbeforeunload={(event) => runs.isAtRisk && event.preventDefault()}
  ondragenter={dragOver}
  ondragover={dragOver}
  ondragleave={() => (dragging = false)}
  ondrop={drop}
/>

<header>
  <h1><img src="./icon.svg" alt="" />Gymlet</h1>
  {#if places.length > 0}
    <nav class="places" aria-label="Places">
      {#each places as { label, views } (label)}
        {const target = $derived(views.find(({ name }) => name === lastViews[label]) ?? views[0])}
        <a href="#{target.name}" aria-current={label === place?.label ? 'true' : undefined}>{label}</a>
      {/each}
    </nav>
  {/if}
  <div class="end">
    {#if !isOneLesson}<RunSwitcher />{/if}
    <!-- A new release takes away the files that a training tab may still need. -->
    {#if offline.update && !runs.isAtRisk && storedRuns.busyIds.length === 0}<button
        class="small"
        onclick={offline.update}
      >
        Update Gymlet
      </button>{/if}
    <button class="small" onclick={() => theme.toggle()}>{theme.dark ? 'Light' : 'Dark'} theme</button>
  </div>
  <div class="below">
    {#if place && place.views.length > 1}
      <nav class="views" aria-label="Views">
        {#each place.views as view (view.name)}
          <a href="#{view.name}" aria-current={view === shown ? 'page' : undefined}>{view.label}</a>
        {/each}
      </nav>
    {/if}
    <div class="device"><DeviceBadge /></div>
  </div>
</header>

<main>
  {#each visited as [page, Content] (page)}
    <div hidden={page !== shown.page}>
      {#if Content instanceof Promise}
        {#await Content then { default: Loaded }}
          <Loaded />
        {:catch}
          <p class="alert" role="alert">This view could not be loaded. Check the connection, and reload the page.</p>
        {/await}
      {:else}<Content />{/if}
    </div>
  {/each}
</main>

<Toasts />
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
  nav,
  .end,
  .below {
    display: flex;
    align-items: center;
    gap: 0.25rem;
    min-width: 0;
  }
  nav a {
    color: var(--muted);
    font-weight: 550;
    text-decoration: none;
    white-space: nowrap;
  }
  nav a:hover,
  nav a[aria-current] {
    color: var(--text);
  }
  .places a {
    padding: 0.45rem 0.9rem;
    border-radius: 0.55rem;
    font-size: 1.05rem;
  }
  .places a[aria-current] {
    background: var(--card);
    box-shadow: 0 0 0 1px var(--line);
  }
  .end {
    gap: 0.6rem;
    margin-left: auto;
  }
  .end button {
    white-space: nowrap;
  }
  .below {
    flex-wrap: wrap;
    gap: 0.4rem 1rem;
    width: 100%;
  }
  .views {
    flex-wrap: wrap;
    gap: 0 1.25rem;
  }
  .views a {
    padding-block: 0.3rem;
    border-bottom: 2px solid transparent;
  }
  .views a[aria-current] {
    border-color: var(--accent);
  }
  .device {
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
    .places {
      order: 1;
      justify-content: space-between;
      gap: 0;
      width: 100%;
    }
    .places a {
      padding-inline: 0.55rem;
      font-size: 1rem;
    }
    .end {
      max-width: 100%;
    }
    .below {
      order: 2;
    }
    .device {
      margin-left: 0;
    }
  }
</style>
