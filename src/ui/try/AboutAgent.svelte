<!-- How a run's agent is asked, and the ways to take its model away. -->
<script lang="ts">
  import { messageOf } from '../../core/errors.ts';
  import { environmentNamed } from '../../envs/registry.ts';
  import { twentyQuestions } from '../../envs/twenty-questions/index.ts';
  import AdapterButtons from '../models/AdapterButtons.svelte';
  import { fileName, saveFile } from '../save-file.ts';
  import { conversation } from '../state/conversation.svelte.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';
  import { services } from '../state/services.ts';
  import { toasts } from '../state/toasts.svelte.ts';
  import AgentAccess from './AgentAccess.svelte';
  import WorkStatus from './WorkStatus.svelte';

  const { run }: { run: RunRecord } = $props();

  const { env, rollout, evaluation } = $derived(run.config);
  const isAskable = $derived(run.kind !== 'chat' && environmentNamed(env.name).asking?.(env) !== undefined);

  function downloadModel(): Promise<void> {
    return services()
      .runs.packModel(run.handle)
      .then(
        (zip) => saveFile(`${fileName(run.title)}-model.zip`, zip, 'application/zip'),
        (error: unknown) => toasts.alert(messageOf(error)),
      );
  }
</script>

<section class="card" aria-labelledby="agent-title">
  <div class="row spread">
    <h2 id="agent-title">The agent of {run.title}</h2>
    <div class="row">
      {#if isAskable}<button class="small" onclick={downloadModel}>Download the model</button>{/if}
      <button class="small" onclick={() => runs.download(run)}>Download the run</button>
    </div>
  </div>
  <p class="note">Trained with {run.card.detail}. Its last checkpoint is of iteration {run.savedIteration}.</p>
  {#if run.kind === 'tiny'}
    <p class="note">It is a tiny model, and knows only the words of its training.</p>
  {:else}
    <p>It is given the instructions of its training: <q>{environmentNamed(env.name).briefing(env)}</q></p>
  {/if}
  {#if run.kind === 'chat'}
    <p class="note">A chat model answers, with the run’s policy and at temperature {evaluation.temperature}.</p>
  {:else if env.name === twentyQuestions.name}
    <p class="note">It samples its questions at the evaluation’s temperature of {evaluation.temperature}.</p>
  {:else}
    <p class="note">
      Where it chooses, its answer is the {isAskable ? 'greedy' : 'likeliest'} choice, and the probabilities are exact at
      training’s temperature of
      {rollout.temperature}. Where it writes, it does so at the evaluation’s temperature of {evaluation.temperature}.
    </p>
  {/if}
  {#if isAskable}
    <p class="note">
      The model’s zip holds none of your rows. It answers through <code>gymlet ask</code>, or <code>load</code> in the package.
    </p>
  {/if}
  <AgentAccess {run} />
  {#if run.kind === 'pretrained'}
    <AdapterButtons before={() => conversation.useRun()} />
    <WorkStatus work={conversation.work} />
  {/if}
</section>

<style>
  section {
    overflow-wrap: anywhere;
  }
</style>
