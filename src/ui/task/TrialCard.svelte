<script lang="ts">
  import type { StepResult } from '../../core/env.ts';
  import { messageOf } from '../../core/errors.ts';
  import { validate } from '../../core/parse.ts';
  import { ownTask } from '../../envs/own-task/index.ts';
  import { tasksOf } from '../../envs/own-task/settings.ts';
  import { textOf } from '../../envs/questions/set.ts';
  import { handEnv } from '../state/hand-env.ts';
  import { HandOracle } from '../state/oracle.svelte.ts';
  import { adoptTask, taskSettings } from './upload.svelte.ts';

  const oracle = new HandOracle();
  const tasks = $derived(tasksOf(taskSettings()));
  let place = $derived(tasks && 0);
  const question = $derived(tasks.train[place % tasks.train.length]);
  let reply = $derived(question.answer);
  // A verdict is for the reply and the rewards that it was asked with.
  let verdict: { result?: StepResult; fault?: string } | undefined = $derived(void [reply, taskSettings()]);

  async function score(): Promise<void> {
    adoptTask();
    const asked = reply;
    try {
      const world = handEnv(validate(ownTask.settings, taskSettings(), 'Rewards'), oracle);
      await world.reset(question);
      const result = await world.step(asked);
      if (asked === reply) verdict = { result };
    } catch (error) {
      verdict = { fault: messageOf(error) };
    }
  }
</script>

<section class="card" aria-labelledby="trial-title">
  <div class="row spread">
    <h2 id="trial-title">3. Try them</h2>
    <button class="small" onclick={() => place++}>Another sample</button>
  </div>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (text that scrolls must be reachable by keyboard) -->
  <p class="prompt" role="group" aria-label="Sample prompt" tabindex="0">{textOf(question)}</p>
  <label class="labelled">A reply <textarea rows="3" spellcheck="false" bind:value={reply}></textarea></label>
  <div class="row">
    <button onclick={score}>Score it</button>
    <p aria-live="polite" data-testid="verdict">
      {#if oracle.activity}{oracle.activity.text}
      {:else if verdict?.result}
        <strong>{verdict.result.success ? '✓ Success.' : '✕ No success.'}</strong>
        {verdict.result.observation.text}
      {/if}
    </p>
  </div>
  {#if verdict?.fault}<p class="alert" role="alert">{verdict.fault}</p>{/if}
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
