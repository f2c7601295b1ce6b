<!-- Where a person brings ALFWorld's own game files. -->
<script lang="ts">
  import { GAME_FILES } from '../../envs/alfworld/index.ts';
  import FileButton from '../components/FileButton.svelte';
  import { games } from '../state/games.svelte.ts';

  const SHOWN_FAULTS = 5;

  const add = (files: File[]): Promise<void> =>
    games.add(Promise.resolve(files.map((file) => ({ path: file.webkitRelativePath || file.name, file }))));
</script>

<div class="row spread">
  <p class="note">
    Drop <code>game.tw-pddl</code> files or a folder anywhere on this page. They stay in this browser.
    <a href="https://github.com/alfworld/alfworld" target="_blank" rel="noreferrer">ALFWorld</a> says how to download them.
  </p>
  <div class="row">
    <FileButton label="Choose a folder" take={add} />
    <FileButton label="Choose files" accept={GAME_FILES.extension} multiple take={add} />
    {#if games.loaded.length > 0}<button onclick={() => games.clear()}>Remove the games</button>{/if}
  </div>
</div>
{#if games.isReading}<p class="note" role="status">Reading the files…</p>{/if}
{#if games.faults.length > 0}
  <div class="alert" role="alert">
    {#each games.faults.slice(0, SHOWN_FAULTS) as fault, i (i)}<p>{fault}</p>{/each}
    {#if games.faults.length > SHOWN_FAULTS}<p>
        {games.faults.length - SHOWN_FAULTS} more files were left out too.
      </p>{/if}
  </div>
{/if}
