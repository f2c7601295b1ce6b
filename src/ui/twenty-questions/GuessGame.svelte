<script lang="ts">
  import { messageOf } from '../../core/errors.ts';
  import { OPENING, type Reply } from '../../envs/twenty-questions/game.ts';
  import { quizOf, type QuizSettings } from '../../envs/twenty-questions/index.ts';
  import StepList from '../components/StepList.svelte';
  import { access } from '../state/access.svelte.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import { services } from '../state/services.ts';
  import Candidates from './Candidates.svelte';

  const { run }: { run: RunRecord } = $props();

  const env = $derived(run.config.env as QuizSettings);
  const quiz = $derived(quizOf(env));
  let round = $state(0);
  let replies = $state.raw<Reply[]>([]);
  let question = $state<string>();
  let fault = $state<string>();
  let meant = $state<number>();

  const last = $derived(replies.at(-1));
  const won = $derived(last?.yes && quiz.understand(last.question)?.isGuess);
  const over = $derived(won || replies.length >= env.maxSteps);
  const disputed = $derived(
    replies.filter((reply) => meant !== undefined && quiz.narrow([meant], reply.question, reply.yes).length === 0),
  );

  $effect(() => {
    if (over) return;
    const observations = [
      { text: OPENING, stateKey: '', actions: quiz.actions },
      ...replies.map((reply) => quiz.reply(reply.question, reply.yes)),
    ];
    const asked = replies.map((reply) => reply.question);
    let isCurrent = true;
    services()
      .agents.act(run.handle, observations, asked, round, access.plain)
      .then(
        (action) => isCurrent && (question = action),
        (error) => (fault = messageOf(error)),
      );
    return () => (isCurrent = false);
  });

  function answer(yes: boolean): void {
    if (question === undefined) return;
    replies = [...replies, { question, yes }];
    question = undefined;
  }

  function rewind(kept: Reply[]): void {
    replies = kept;
    question = meant = fault = undefined;
  }
</script>

<div class="row spread">
  <h2>Think of one of these objects</h2>
  <div class="row">
    <button class="small" disabled={!last} onclick={() => rewind(replies.slice(0, -1))}>Undo</button>
    <button class="small" onclick={() => (round++, rewind([]))}>New game</button>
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
      <button class="primary" aria-disabled={question === undefined} onclick={() => answer(true)}>Yes</button>
      <button class="primary" aria-disabled={question === undefined} onclick={() => answer(false)}>No</button>
    </div>
    <span class="note">Question {replies.length + 1} of {env.maxSteps}, asked by run {run.title}</span>
  {:else if !won}
    <label class="labelled">
      What was it?
      <select bind:value={meant}>
        {#each quiz.table.objects as object, i (i)}<option value={i}>{object}</option>{/each}
      </select>
    </label>
    {#if meant !== undefined}
      <span class="note">
        {#if disputed.length}The table answers otherwise to: {disputed.map((reply) => reply.question).join(' ')}
        {:else}All your answers agree with the table, so the agent should have found it.{/if}
      </span>
    {/if}
  {/if}
</div>
{#if fault}<p class="alert" role="alert">{fault}</p>{/if}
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
