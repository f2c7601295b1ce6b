<script lang="ts">
  import { untrack } from 'svelte';
  import { OPENING, readReply } from '../../envs/twenty-questions/game.ts';
  import { quizOf, type QuizSettings } from '../../envs/twenty-questions/index.ts';
  import StepList from '../components/StepList.svelte';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import { services } from '../state/services.ts';
  import { askedMoves } from '../try/moves.svelte.ts';
  import { RunWork } from '../try/run-work.svelte.ts';
  import WorkStatus from '../try/WorkStatus.svelte';
  import Candidates from './Candidates.svelte';

  const { run }: { run: RunRecord } = $props();

  const env = $derived(run.config.env as QuizSettings);
  const quiz = $derived(quizOf(env));
  /** Each is a question with its answer. */
  const moves = $derived(askedMoves(run.id));
  const replies = $derived(moves.actions.flatMap((text) => readReply(text) ?? []));
  const work = new RunWork('asking');
  let question = $state<string>();
  let meant = $state<number | null>(null);

  const last = $derived(replies.at(-1));
  const won = $derived(last?.yes && quiz.understand(last.question)?.isGuess);
  const over = $derived(won || replies.length >= env.maxSteps);
  const disputed = $derived(
    replies.filter((reply) => meant !== null && quiz.narrow([meant], reply.question, reply.yes).length === 0),
  );

  async function ask(): Promise<void> {
    const observations = [
      { text: OPENING, stateKey: '', actions: quiz.actions },
      ...replies.map((reply) => quiz.reply(reply.question, reply.yes)),
    ];
    const situation = { observations, actions: replies.map((reply) => reply.question), seed: moves.seed };
    await work.start(
      run,
      (given, report) => services().agents.act(run.handle, situation, given, report),
      (action) => (question = action),
    );
  }

  // A newer checkpoint must not change the question that the person is reading.
  $effect(() => {
    void replies;
    question = undefined;
    meant = null;
    if (!over) untrack(() => void ask());
    return () => work.abandon();
  });

  /** The next question may be there before the second click of a double click. */
  function answer({ detail }: MouseEvent, yes: boolean): void {
    if (question !== undefined && detail < 2) moves.add(quiz.reply(question, yes).text);
  }
</script>

<div class="row spread">
  <h2>Think of one of these objects</h2>
  <div class="row">
    <button class="small" disabled={!last} onclick={() => moves.undo()}>Undo</button>
    <button class="small" onclick={() => moves.nextTask()}>New game</button>
  </div>
</div>
<Candidates {quiz} {replies} />
<div class="turn">
  <p aria-live="polite" data-testid="question">
    {#if won}Got it, in {replies.length} {replies.length === 1 ? 'question' : 'questions'}.
    {:else if over}You win.
    {:else}{question ?? '…'}{/if}
  </p>
  {#if !over}
    <div class="row">
      <button class="primary" aria-disabled={question === undefined} onclick={(event) => answer(event, true)}>
        Yes
      </button>
      <button class="primary" aria-disabled={question === undefined} onclick={(event) => answer(event, false)}>
        No
      </button>
    </div>
    <span class="note">Question {replies.length + 1} of {env.maxSteps}, asked by run {run.title}</span>
  {:else if !won}
    <label class="labelled">
      What was it?
      <select bind:value={meant}>
        <option value={null} disabled>Choose an object</option>
        {#each quiz.table.objects as object, i (i)}<option value={i}>{object}</option>{/each}
      </select>
    </label>
    {#if meant !== null}
      <span class="note">
        {#if disputed.length}The table answers otherwise to: {disputed.map((reply) => reply.question).join(' ')}
        {:else}All your answers agree with the table, so the agent should have found it.{/if}
      </span>
    {/if}
  {/if}
</div>
<WorkStatus {work} retry={ask} quiet={run.kind === 'tiny'} />
{#if last}
  <StepList
    steps={replies.map((reply) => ({ action: reply.question, observation: reply.yes ? 'Yes.' : 'No.' }))}
    at={replies.length}
  />
{/if}

<style>
  .turn {
    display: grid;
    justify-items: center;
    gap: 0.7rem;
    padding: 1.4rem 1rem;
    border-radius: 0.6rem;
    background: var(--sunken);
    text-align: center;
  }
  .turn p {
    font-size: 1.5rem;
    font-weight: 650;
    letter-spacing: -0.02em;
    overflow-wrap: anywhere;
  }
</style>
