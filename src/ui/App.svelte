<script lang="ts">
  import DeviceBadge from './components/DeviceBadge.svelte';
  import { droppedFiles } from './dropped-files.ts';
  import { games } from './state/games.svelte.ts';
  import { TABLE_EXTENSIONS, tables } from './state/tables.svelte.ts';
  import { theme } from './state/theme.svelte.ts';
  import { training } from './state/training.svelte.ts';
  import Chat from './views/Chat.svelte';
  import Dashboard from './views/Dashboard.svelte';
  import PlayByHand from './views/PlayByHand.svelte';
  import RealGames from './views/RealGames.svelte';
  import TwentyQuestions from './views/TwentyQuestions.svelte';

  const VIEWS = [
    { hash: '#dashboard', label: 'Dashboard', View: Dashboard },
    { hash: '#play', label: 'Play by hand', View: PlayByHand },
    { hash: '#games', label: 'Real games', View: RealGames },
    { hash: '#questions', label: '20 Questions', View: TwentyQuestions },
    { hash: '#chat', label: 'Chat', View: Chat },
  ];

  let hash = $state(location.hash);
  const shown = $derived(VIEWS.find((view) => view.hash === hash) ?? VIEWS[0]);
  let dragging = $state(false);

  function dragOver(event: DragEvent): void {
    dragging = event.dataTransfer?.types.includes('Files') ?? false;
    if (dragging) event.preventDefault();
  }

  function drop(event: DragEvent): void {
    dragging = false;
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    const [first, ...others] = event.dataTransfer.files;
    const isTable =
      !others.length && TABLE_EXTENSIONS.some((extension) => first?.name.toLowerCase().endsWith(extension));
    location.hash = isTable ? '#questions' : '#games';
    void (isTable ? tables.load(first) : games.add(droppedFiles(event.dataTransfer)));
  }
</script>

<svelte:window
  onhashchange={() => (hash = location.hash)}
  onbeforeunload={(event) => training.pace && event.preventDefault()}
  ondragover={dragOver}
  ondragleave={() => (dragging = false)}
  ondrop={drop}
/>

<header>
  <h1><img src="./icon.svg" alt="" />Gymlet</h1>
  <nav aria-label="Views">
    {#each VIEWS as view (view.hash)}
      <a href={view.hash} aria-current={view === shown ? 'page' : undefined}>{view.label}</a>
    {/each}
  </nav>
  <div class="device"><DeviceBadge /></div>
  <button class="small" onclick={() => theme.toggle()}>{theme.dark ? 'Light' : 'Dark'} theme</button>
</header>

<main>
  <!-- All stay mounted, so that a look at another view loses nothing. -->
  {#each VIEWS as view (view.hash)}
    <div hidden={view !== shown}><view.View /></div>
  {/each}
</main>

{#if dragging}<div class="drop">Drop ALFWorld games, a folder of them, or a table for 20 Questions</div>{/if}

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
    font-size: 1.5rem;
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
    nav,
    .device {
      order: 1;
      width: 100%;
    }
  }
</style>
