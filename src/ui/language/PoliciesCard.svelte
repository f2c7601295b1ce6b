<!-- The instructions that the next run of a chat policy starts from. -->
<script lang="ts">
  import { MAX_POLICY_LENGTH, type Policies } from '../../algorithms/instructions/revision.ts';
  import { messageOf } from '../../core/errors.ts';
  import { readFileText } from '../../core/parse.ts';
  import {
    MAX_POLICIES_BYTES,
    POLICIES_FILE,
    policiesFile,
    readPolicies,
    startingPolicies,
  } from '../../training/files/text-policies.ts';
  import { saveFile } from '../save-file.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';

  let fileInput: HTMLInputElement;
  let fault = $state<string>();

  const run = $derived(runs.selected?.kind === 'chat' ? runs.selected : undefined);
  const policies = $derived(startingPolicies(settings.usable));
  const learned = $derived(run?.revisions.findLast(({ kept }) => kept)?.after);

  const save = (some: Policies): void => saveFile(POLICIES_FILE, policiesFile(some).slice(), 'application/json');

  async function load({ currentTarget }: { currentTarget: HTMLInputElement }): Promise<void> {
    const [file] = currentTarget.files ?? [];
    if (!file) return;
    try {
      const read = readPolicies(await readFileText(file, MAX_POLICIES_BYTES), file.name);
      settings.editPolicies(startingPolicies({ env: settings.usable.env, policies: read }));
      fault = undefined;
    } catch (error) {
      fault = messageOf(error);
    }
    currentTarget.value = '';
  }
</script>

<section class="card" aria-labelledby="policies-title">
  <h2 id="policies-title">Policies to start from</h2>
  <div class="policies">
    {#each Object.entries(policies) as [agent, policy] (agent)}
      <label class="labelled">
        {agent}’s instructions
        <textarea
          rows="3"
          maxlength={MAX_POLICY_LENGTH}
          value={policy}
          onchange={({ currentTarget }) => settings.editPolicies({ [agent]: currentTarget.value })}></textarea>
      </label>
    {/each}
  </div>
  <div class="row">
    <button class="small" onclick={() => fileInput.click()}>Load policies</button>
    <button class="small" onclick={() => save(policies)}>Save these</button>
    {#if learned}
      <button class="small" onclick={() => save(learned)}>Save the learned ones</button>
      <button class="small" onclick={() => settings.editPolicies(learned)}> Start from the learned ones </button>
    {/if}
    <input type="file" accept=".json" hidden bind:this={fileInput} onchange={load} />
  </div>
  {#if fault}<p class="alert" role="alert">{fault}</p>{/if}
  <p class="note">
    {#if run?.calls}Run {run.title} has made {run.calls.made} calls, of which {run.calls.cached} were cached.{/if}
  </p>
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
