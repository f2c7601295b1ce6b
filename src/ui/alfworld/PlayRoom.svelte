<script lang="ts">
  import { groupBy } from '../../core/arrays.ts';
  import { AlfworldEnv } from '../../envs/alfworld/engine.ts';
  import type { Game } from '../../envs/alfworld/game.ts';
  import { alfworld, GAME_FILES, type AlfworldSettings } from '../../envs/alfworld/index.ts';
  import StepList from '../components/StepList.svelte';
  import { plainly } from '../try/hand-moves.ts';
  import type { Moves } from '../try/moves.svelte.ts';
  import RoomPicture from './RoomPicture.svelte';

  /** `rooms` is the settings of generated rooms, or one real game. */
  const { rooms, moves }: { rooms: AlfworldSettings | Game; moves: Moves } = $props();

  let typed = $state('');
  let commandBox: HTMLElement;

  const { seed, actions } = $derived(moves);
  const isReal = $derived('receptacles' in rooms);
  const { game, maxSteps } = $derived(
    'receptacles' in rooms
      ? { game: rooms, maxSteps: GAME_FILES.maxSteps }
      : { game: alfworld.task(rooms, 'heldOut', seed), maxSteps: rooms.maxSteps },
  );

  const { opening, results } = $derived.by(() => {
    const env = new AlfworldEnv(maxSteps);
    return { opening: env.reset(game), results: actions.map((action) => env.step(action)) };
  });
  const last = $derived(results.at(-1));
  const over = $derived(last?.done || last?.truncated);
  const offered = $derived(over ? [] : (last?.observation ?? opening).actions);
  const steps = $derived(
    results.map(({ observation, milestone }, t) => ({ action: actions[t], observation: observation.text, milestone })),
  );
  const commandRows = $derived(
    groupBy(offered, (action) => (action.startsWith('go to ') ? 'Go' : action.includes(' ') ? 'Here' : 'Other')),
  );

  function act(action: string): void {
    if (!over && action.trim()) moves.add(plainly(action));
    typed = '';
  }
</script>

<div class="columns">
  <section class="card" aria-labelledby="play-title">
    <div class="row spread">
      <h2 id="play-title">Your task: {game.sentence}</h2>
      <div class="row">
        <button class="small" onclick={() => moves.restart()}>Start again</button>
        {#if !isReal}<button class="small" onclick={() => moves.nextTask()}>New room</button>{/if}
      </div>
    </div>
    <RoomPicture {game} {actions} />
    <p class="reply" aria-live="polite">
      {#if over}<strong>{last?.success ? `You won in ${actions.length} steps.` : 'Out of steps.'}</strong>{/if}
      {last?.observation.text ?? opening.text.split('\n\n')[1]}
    </p>
    <!-- A pressed command may vanish, so focus moves here first, and Tab goes on to the next commands. -->
    <div class="commands" role="group" aria-label="Commands" tabindex="-1" bind:this={commandBox}>
      {#each ['Here', 'Go', 'Other'] as const as title (title)}
        {#if commandRows.has(title)}
          <span class="note">{title}</span>
          <div class="row">
            {#each commandRows.get(title) ?? [] as action (action)}
              <button class="small" onclick={() => (commandBox.focus({ preventScroll: true }), act(action))}>
                {action}
              </button>
            {/each}
          </div>
        {/if}
      {/each}
    </div>
    <form class="row" onsubmit={(event) => (event.preventDefault(), act(typed))}>
      <input
        type="text"
        aria-label="Command"
        placeholder="Or type a command"
        list="offered"
        autocomplete="off"
        autocapitalize="none"
        maxlength="200"
        bind:value={typed}
      />
      <datalist id="offered">
        {#each offered as action (action)}<option value={action}></option>{/each}
      </datalist>
      <button>Send</button>
    </form>
  </section>

  <section class="card" aria-labelledby="log-title">
    <div class="row spread">
      <h2 id="log-title">Your moves</h2>
      <p class="note">{actions.length} of {maxSteps} steps</p>
    </div>
    <p class="note">The agent chooses among the same commands, from a shortened form of the same text.</p>
    <StepList {steps} at={steps.length} />
  </section>
</div>

<style>
  h2 {
    overflow-wrap: anywhere;
  }
  .reply {
    min-height: 2.9em;
    white-space: pre-line;
  }
  .reply strong {
    color: var(--accent);
  }
  .commands {
    display: grid;
    grid-template-columns: auto 1fr;
    align-items: baseline;
    gap: 0.6rem 0.8rem;
    outline: none;
  }
  .commands .row {
    gap: 0.3rem;
  }
  input {
    flex: 1;
    min-width: 0;
  }
</style>
