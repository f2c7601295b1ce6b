<script lang="ts">
  import type { StepResult } from '../../core/env.ts';
  import { messageOf } from '../../core/errors.ts';
  import { validate } from '../../core/parse.ts';
  import { ownTask } from '../../envs/own-task/index.ts';
  import { tasksOf } from '../../envs/own-task/settings.ts';
  import { textOf } from '../../envs/questions/set.ts';
  import ActionButton from '../components/ActionButton.svelte';
  import { handEnv } from '../state/hand-env.ts';
  import { inFormWords } from './form-words.ts';
  import { rewardFaults } from './reward-faults.svelte.ts';
  import { judgeSettings, TrialJudge } from './trial-judge.svelte.ts';
  import { adoptTask, taskSettings, upload } from './upload.svelte.ts';

  const tasks = $derived(tasksOf(taskSettings()));
  let place = $derived(tasks && 0);
  const question = $derived(tasks.train[place % tasks.train.length]);
  let reply = $derived(question.answer);
  /** All that a verdict depends on. One that was given for anything else is not shown. */
  const subject = $derived(
    JSON.stringify([question, reply, { ...taskSettings(), tasks: null, demonstrations: null }, judgeSettings()]),
  );
  let trial = $state.raw<{ subject: string; judge: TrialJudge; result?: StepResult; fault?: string }>();
  const shown = $derived(trial?.subject === subject ? trial : undefined);
  const isScoring = $derived(shown !== undefined && !shown.result && !shown.fault);

  $effect(() => {
    if (trial && (!shown || upload.fault)) cancel();
  });

  function cancel(): void {
    trial?.judge.close();
    trial = undefined;
  }

  async function score(): Promise<void> {
    adoptTask();
    const begun = { subject, judge: new TrialJudge() };
    trial = begun;
    const ending = await verdictOf(begun.judge).then(
      (result) => ({ result }),
      (error: unknown) => ({ fault: inFormWords(messageOf(error)) }),
    );
    if (trial === begun) trial = { ...begun, ...ending };
  }

  async function verdictOf(judge: TrialJudge): Promise<StepResult> {
    const world = handEnv(validate(ownTask.settings, taskSettings(), 'Rewards'), judge);
    await world.reset(question);
    return world.step(reply);
  }
</script>

<section class="card" aria-labelledby="trial-title">
  <div class="row spread">
    <h2 id="trial-title">3. Try them</h2>
    {#if !upload.fault}<button class="small" onclick={() => place++}>Another sample</button>{/if}
  </div>
  {#if upload.fault}
    <p class="note">A sample appears here once the tasks can be read.</p>
  {:else}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (text that scrolls must be reachable by keyboard) -->
    <p class="prompt" role="group" aria-label="Sample prompt" tabindex="0">{textOf(question)}</p>
    <label class="labelled">A reply <textarea rows="3" spellcheck="false" bind:value={reply}></textarea></label>
    <div class="row">
      <ActionButton label="Score it" enabled={!isScoring && !rewardFaults.any} act={score} />
      {#if isScoring && shown?.judge.activity}<button onclick={cancel}>Cancel</button>{/if}
      <!-- The count of a server's silence changes every second, which is too often to read out. -->
      <p aria-live={shown?.judge.activity?.isStalled ? 'off' : 'polite'} data-testid="verdict">
        {#if shown?.result}
          <strong>{shown.result.success ? '✓ Success.' : '✕ No success.'}</strong>
          {shown.result.observation.text}
        {:else if isScoring}{shown?.judge.activity?.text || 'Scoring…'}
        {:else if rewardFaults.any}<span class="note">Mend the rewards first.</span>{/if}
      </p>
    </div>
    {#if shown?.fault}<p class="alert" role="alert">{shown.fault}</p>{/if}
  {/if}
</section>

<style>
  .prompt {
    max-height: 12rem;
    padding: 0.6rem 0.8rem;
    overflow-y: auto;
    border-radius: 0.5rem;
    background: var(--sunken);
    white-space: pre-wrap;
  }
  p {
    overflow-wrap: anywhere;
  }
  .row p {
    flex: 1 1 10rem;
  }
</style>
