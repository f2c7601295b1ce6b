<!-- For a task of several steps: the agent says what it would do at each, and the person decides. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { Env } from '../../core/env.ts';
  import type { Answers } from '../../workers/agent-service.ts';
  import { sceneOf, teamOf } from '../scenes.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import { services } from '../state/services.ts';
  import AnswerPair from './AnswerPair.svelte';
  import GameLog from './GameLog.svelte';
  import GameScene from './GameScene.svelte';
  import { HandGame, type Played } from './hand-game.svelte.ts';
  import { askedMoves } from './moves.svelte.ts';
  import { RunWork } from './run-work.svelte.ts';
  import WorkStatus from './WorkStatus.svelte';

  /** They are fixed. `create` is for an environment that lives elsewhere. */
  const props: { run: RunRecord; create?: () => Env } = $props();
  const { run, create } = untrack(() => ({ ...props }));
  const { env } = run.config;

  const team = teamOf(env);
  const moves = askedMoves(run.id);
  const game = new HandGame(run.config, moves, { create });
  const work = new RunWork('asking');
  const { played, isOver } = $derived(game);
  /** The last one stays on screen until the next is there, but cannot be chosen from. */
  let advice = $state.raw<{ of: Played; answers: Answers }>();
  const isFresh = $derived(advice?.of === played && played?.steps.length === moves.actions.length);

  function ask(): void {
    const of = played!;
    // In a team, an agent reads only its own turns.
    const own = of.steps.filter(({ agent }) => agent === (of.now.agent ?? 0));
    const situation = {
      observations: [...own.map(({ seen }) => seen), of.now],
      actions: own.map(({ action }) => action),
      seed: moves.seed,
    };
    void work.start(
      run,
      (given, report) => services().agents.answer(run.handle, situation, given, report),
      (answers) => (advice = { of, answers }),
    );
  }

  $effect(() => {
    if (played && !isOver) untrack(ask);
    return () => work.abandon();
  });

  function choose(action: string): void {
    if (isFresh) game.play(action);
  }
</script>

{#if played}
  <div class="columns">
    <section class="card" aria-labelledby="steps-title">
      <div class="row spread">
        <h2 id="steps-title">{sceneOf(env).headline(played, env)}</h2>
        <div class="row">
          <button class="small" disabled={played.steps.length === 0} onclick={() => moves.undo()}>Undo</button>
          <button class="small" onclick={() => moves.nextTask()}>New task</button>
        </div>
      </div>
      <GameScene {game} {played} player="It" />
    </section>
    <div class="stack">
      {#if !isOver}
        <section class="card" aria-labelledby="advice-title">
          <div class="row spread">
            <h2 id="advice-title">What would {team?.[played.now.agent ?? 0] ?? 'it'} do here?</h2>
            <button
              class="primary"
              aria-disabled={!isFresh}
              onclick={() => advice && choose(advice.answers.own.action)}
            >
              Make its move
            </button>
          </div>
          <WorkStatus {work} retry={ask} quiet={run.kind === 'tiny'} />
          {#if advice && (isFresh || run.kind === 'tiny')}
            <AnswerPair answers={advice.answers} {choose} />
            {#if advice.answers.own.choices}<p class="note">Press any move to see how it goes on from there.</p>{/if}
          {/if}
        </section>
      {/if}
      <GameLog {env} {played} title="Moves so far" />
    </div>
  </div>
{:else if game.fault}<p class="alert" role="alert">{game.fault}</p>
{:else if game.oracle.activity}<p class="note">{game.oracle.activity.text}</p>{/if}

<style>
  h2 {
    overflow-wrap: anywhere;
  }
</style>
