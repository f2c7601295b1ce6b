<script lang="ts">
  import { percent } from '../../core/format.ts';
  import { TASK_KINDS } from '../../envs/alfworld/game.ts';
  import { alfworld, GAME_FILES } from '../../envs/alfworld/index.ts';
  import { outcomeOf } from '../../training/evaluation.ts';
  import RoomPicture from '../alfworld/RoomPicture.svelte';
  import EpisodePlayer from '../components/EpisodePlayer.svelte';
  import KindBars from '../components/KindBars.svelte';
  import { chosenFiles } from '../dropped-files.ts';
  import { games } from '../state/games.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';

  let fileInput: HTMLInputElement;
  let folderInput: HTMLInputElement;
  let index = $state(0);

  const agent = $derived(runs.selected?.config.env.name === alfworld.name ? runs.selected : undefined);
  const selected = $derived(games.loaded[index] ?? games.loaded[0]);
  const episodes = $derived(games.loaded.flatMap(({ episode }) => episode ?? []));
  const outcome = $derived(outcomeOf(episodes));

  function add({ currentTarget }: { currentTarget: HTMLInputElement }): void {
    void games.add(Promise.resolve(chosenFiles(currentTarget.files)));
    currentTarget.value = '';
  }

  function playByHand(): void {
    games.byHand = selected.game;
    location.hash = '#play';
  }
</script>

<div class={{ columns: selected }}>
  <div class="stack">
    <section class={['card', { waiting: !selected }]} aria-labelledby="games-title">
      <h2 id="games-title">Real ALFWorld games</h2>
      <p class="note">
        Drop <code>game.tw-pddl</code> files or a folder anywhere on this page, and {agent ? 'your' : 'a ready-made'} agent
        plays them, with
        {GAME_FILES.maxSteps} steps each. They never leave this computer.
        <a href="https://github.com/alfworld/alfworld" target="_blank" rel="noreferrer">ALFWorld</a> says how to download
        them.
      </p>
      <div class="row">
        <button onclick={() => folderInput.click()}>Choose a folder</button>
        <button onclick={() => fileInput.click()}>Choose files</button>
        {#if selected}
          <button disabled={!!games.busy} onclick={() => games.clear()}>Clear</button>
          <button class="primary" disabled={!!games.busy} onclick={() => games.play()}>Let the agent play</button>
          {#if agent}<button disabled={!!games.busy} onclick={() => games.play(null)}>
              Let the ready-made one play
            </button>{/if}
        {:else}
          <button onclick={() => games.addExamples()}>Watch it in generated rooms</button>
        {/if}
      </div>
      <input hidden type="file" webkitdirectory bind:this={folderInput} onchange={add} />
      <input hidden type="file" multiple accept={GAME_FILES.extension} bind:this={fileInput} onchange={add} />
      <p aria-live="polite" class="note">
        {games.busy}
      </p>
      {#if games.faults.length}
        <div class="alert" role="alert">
          {#each games.faults.slice(0, 5) as fault, i (i)}<p>{fault}</p>{/each}
          {#if games.faults.length > 5}<p>{games.faults.length - 5} more files were left out too.</p>{/if}
        </div>
      {/if}
    </section>

    {#if episodes.length}
      <section class="card" aria-labelledby="result-title">
        <div class="row spread">
          <div>
            <h2 id="result-title">Won {episodes.filter(({ success }) => success).length} of {episodes.length}</h2>
            <p class="note">Played by {games.player}.</p>
          </div>
          <p class="figure">{percent(outcome.success)}</p>
        </div>
        <KindBars kinds={TASK_KINDS.filter((kind) => kind in outcome.byKind)} rates={outcome.byKind} />
      </section>
    {/if}

    {#if selected}
      <label class="card">
        <strong>{games.loaded.length} {games.loaded.length === 1 ? 'game' : 'games'}</strong>
        <select size="10" bind:value={index}>
          {#each games.loaded as { game, episode }, i (i)}
            <option value={i}>{episode ? (episode.success ? '✓ won · ' : '✕ lost · ') : ''}{game.sentence}</option>
          {/each}
        </select>
      </label>
    {/if}
  </div>

  {#if selected}
    <section class="card" aria-labelledby="game-title">
      <div class="row spread">
        <h2 id="game-title">{selected.episode ? 'How the agent played' : selected.game.sentence}</h2>
        <button class="small" onclick={playByHand}>Play it yourself</button>
      </div>
      {#if selected.episode}<EpisodePlayer
          env={{ name: alfworld.name }}
          episode={selected.episode}
        />{:else}<RoomPicture game={selected.game} actions={[]} />{/if}
      <p class="note path">{selected.path}</p>
    </section>
  {/if}
</div>

<style>
  .waiting {
    align-items: center;
    padding-block: 5rem;
    border: 2px dashed var(--line);
    text-align: center;
  }
  .waiting h2 {
    font-size: 1.4rem;
  }
  .waiting > p {
    max-width: 36rem;
    font-size: 1rem;
  }
  p:empty {
    display: none;
  }
  select {
    padding: 0.3rem;
  }
  option {
    padding: 0.25rem 0.5rem;
    border-radius: 0.35rem;
  }
  .path,
  h2 {
    overflow-wrap: anywhere;
  }
</style>
