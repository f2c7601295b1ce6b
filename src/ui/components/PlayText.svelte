<script lang="ts">
  import { untrack } from 'svelte';
  import type { Env } from '../../core/env.ts';
  import { environmentNamed } from '../../envs/registry.ts';
  import type { Config } from '../../training/config/config.ts';
  import { sceneOf, teamOf } from '../scenes.ts';
  import GameLog from '../try/GameLog.svelte';
  import GameScene from '../try/GameScene.svelte';
  import { HandGame } from '../try/hand-game.svelte.ts';
  import { plainly, readMove, type Refusal } from '../try/hand-moves.ts';
  import type { Moves } from '../try/moves.svelte.ts';

  /** They are fixed. `create` is for an environment that lives elsewhere. */
  const props: { config: Config; moves: Moves; create?: () => Env } = $props();
  const { config, moves, create } = untrack(() => ({ ...props }));
  const { env } = config;

  const team = teamOf(env);
  const { headline, isOpen } = sceneOf(env);
  const rules = environmentNamed(env.name).briefing(env);
  let typed = $state('');
  let refusal = $state.raw<Refusal>();
  const game = new HandGame(config, moves, { create, onRefused: (action) => (typed = action) });
  const { played, isOver } = $derived(game);

  const offered = $derived(isOver ? [] : (played?.now.actions ?? []));
  const matching = $derived(refusal?.near ?? offered.filter((action) => plainly(action).includes(plainly(typed))));

  function act(text: string): void {
    if (!played || isOver || game.oracle.activity || !text.trim()) return;
    const move = readMove(env, played.now, text);
    refusal = typeof move === 'string' ? undefined : move;
    if (typeof move !== 'string') return;
    typed = '';
    game.play(move);
  }

  function reset(change: () => void): void {
    typed = '';
    refusal = undefined;
    change();
  }
</script>

{#if played}
  <div class="columns">
    <section class="card" aria-labelledby="play-text-title">
      <div class="row spread">
        <h2 id="play-text-title">
          {team || isOpen ? headline({ intro: played.intro, task: played.task }, env) : played.intro}
        </h2>
        <div class="row">
          {#if team}
            <select aria-label="Who you play" bind:value={() => moves.seat, (seat) => reset(() => moves.restart(seat))}>
              {#each team as name, i (name)}<option value={i}>Play {name}, with scripted partners</option>{/each}
              <option value={-1}>Play everybody</option>
            </select>
          {/if}
          <button class="small" onclick={() => reset(() => moves.restart())}>Start again</button>
          <button class="small" onclick={() => reset(() => moves.nextTask())}>New task</button>
        </div>
      </div>
      <GameScene {game} {played} {act} player="You" />
      {#if !isOver}
        <form class="row" onsubmit={(event) => (event.preventDefault(), act(typed))}>
          {#if offered.length === 0}
            <textarea aria-label="Your move" placeholder="Write your answer" bind:value={typed}></textarea>
          {:else}
            <input
              type="text"
              aria-label="Your move"
              placeholder="Type a move, or choose one below"
              autocomplete="off"
              maxlength="2000"
              bind:value={typed}
              oninput={() => (refusal = undefined)}
            />
          {/if}
          <button>Send</button>
        </form>
      {/if}
      {#if refusal}<p class="notice" role="alert">{refusal.reason}</p>{/if}
      <div class="row choices" role="group" aria-label="Choices">
        {#each matching as action (action)}<button class="small" onclick={() => act(action)}>{action}</button>{/each}
      </div>
    </section>
    <GameLog {env} {played} title="Your moves">
      <p class="note">The agent has the same choices. A tiny one reads this text in a shorter form.</p>
      {#if rules}<details>
          <summary>The rules, as a language model is told them</summary>
          <p class="note rules">{rules}</p>
        </details>{/if}
    </GameLog>
  </div>
{:else if game.fault}<p class="alert" role="alert">{game.fault}</p>
{:else if game.oracle.activity}<p class="note">{game.oracle.activity.text}</p>{/if}

<style>
  h2,
  p,
  .choices button {
    overflow-wrap: anywhere;
    text-align: left;
  }
  h2,
  .rules {
    white-space: pre-line;
  }
  input,
  textarea {
    flex: 1;
    min-width: 0;
  }
  .choices {
    gap: 0.3rem;
    max-height: 18rem;
    overflow-y: auto;
  }
</style>
