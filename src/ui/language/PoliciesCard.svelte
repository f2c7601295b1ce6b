<!-- The instructions that the next run of a chat policy starts from. -->
<script lang="ts">
  import { MAX_POLICY_LENGTH, type Policies } from '../../algorithms/instructions/revision.ts';
  import { messageOf } from '../../core/errors.ts';
  import { POLICIES_FILE, policiesFile } from '../../training/files/text-policies.ts';
  import FileButton from '../components/FileButton.svelte';
  import { saveFile } from '../save-file.ts';
  import { runs } from '../state/runs.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { adoptPolicies, draftPolicies, droppedPolicies, playInDraft, policiesIn } from './policy-files.svelte.ts';

  let card: HTMLElement;
  let fault = $state<string>();

  const run = $derived(runs.selected?.kind === 'chat' ? runs.selected : undefined);
  const policies = $derived(draftPolicies());
  const learned = $derived(run?.revisions.findLast(({ kept }) => kept)?.after);

  $effect(() => {
    if (!droppedPolicies.areUnseen) return;
    card.scrollIntoView({ block: 'center' });
    droppedPolicies.areUnseen = false;
  });

  const save = (some: Policies): void => saveFile(POLICIES_FILE, policiesFile(some).slice(), 'application/json');

  async function load([file]: File[]): Promise<void> {
    try {
      adoptPolicies(await policiesIn(file), file.name);
      fault = undefined;
    } catch (error) {
      fault = messageOf(error);
    }
  }
</script>

<section class="card" aria-labelledby="policies-title" bind:this={card}>
  <h2 id="policies-title">Policies to start from</h2>
  <div class="policies">
    {#each Object.entries(policies) as [agent, policy] (agent)}
      <label class="labelled">
        {agent}’s instructions
        <textarea
          rows="3"
          maxlength={MAX_POLICY_LENGTH}
          value={policy}
          oninput={({ currentTarget }) => settings.editPolicies({ [agent]: currentTarget.value })}></textarea>
      </label>
    {/each}
  </div>
  <div class="row">
    <FileButton small label="Load policies" accept=".json" take={load} />
    <button class="small" onclick={() => save(policies)}>Save these</button>
  </div>
  {#if fault}<p class="alert" role="alert">{fault}</p>{/if}
  {#if run && (learned || run.calls)}
    <div class="row">
      <p class="note">
        {#if learned}Run {run.title} has learned policies of its own.{/if}
        {#if run.calls}{learned ? 'It' : `Run ${run.title}`} has made {run.calls.made} calls, of which {run.calls
            .cached} were cached.{/if}
      </p>
      {#if learned}
        <button class="small" onclick={() => save(learned)}>Save the learned ones</button>
        {#if playInDraft(learned)}
          <button class="small" onclick={() => adoptPolicies(learned, `run ${run.title}`)}>
            Start from the learned ones
          </button>
        {/if}
      {/if}
    </div>
  {/if}
</section>

<style>
  .policies {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(14rem, 100%), 1fr));
    gap: 0.6rem;
  }
  textarea {
    font-size: 0.9rem;
  }
</style>
