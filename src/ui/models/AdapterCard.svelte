<script lang="ts">
  import FileButton from '../components/FileButton.svelte';
  import { access } from '../state/access.svelte.ts';
  import { conversation } from '../state/conversation.svelte.ts';
  import AgentAccess from '../try/AgentAccess.svelte';
  import Choice from '../try/Choice.svelte';
  import { openAdapter } from '../try/open-adapter.ts';
  import AdapterButtons from './AdapterButtons.svelte';
  import FolderButton from './FolderButton.svelte';
  import ModelField from './ModelField.svelte';

  const { agent, offered, loaded, hasAdapter } = $derived(conversation);
  const { busy } = $derived(conversation.work);
</script>

<section class="card" aria-labelledby="adapter-title">
  <h2 id="adapter-title">Model and adapter</h2>
  {#if offered && loaded}
    <Choice
      legend="Adapter"
      options={[
        { value: 'run', label: `Run ${offered.title}`, detail: 'The selected run’s.' },
        { value: 'loaded', label: loaded.name, detail: 'The one that you loaded.' },
      ]}
      chosen={conversation.source.current}
      choose={(value) => (conversation.source.current = value)}
    />
  {/if}
  {#if agent}<AgentAccess run={agent} />{:else}
    <ModelField
      label="Model to chat with"
      value={conversation.model}
      disabled={busy}
      change={(name) => conversation.chooseModel(name)}
    />
  {/if}
  <p data-testid="adapter">
    {#if agent}
      The adapter is that of run <strong>{agent.title}</strong>, at iteration {agent.savedIteration}, on {conversation.model.split(
        '@',
      )[0]}.
    {:else if loaded}The adapter is <strong>{loaded.name}</strong>.
    {:else}There is no adapter yet. Select a run of a pretrained model, or load one from PEFT.{/if}
  </p>
  <div class="row">
    <FileButton label="Load an adapter zip" accept=".zip" take={([file]) => openAdapter(file)} />
    <FolderButton
      label="Load an adapter"
      marker={/^adapter_config\.json$/}
      disabled={busy}
      choose={(name) => conversation.loadAdapter(name, access.plain.folders.get(name)!)}
    />
    {#if loaded}<button disabled={busy} onclick={() => conversation.unload()}>Unload it</button>{/if}
  </div>
  {#if hasAdapter}
    <AdapterButtons />
    <p class="note">
      {conversation.inWebLlm
        ? 'WebLLM has the merged model, and answers your next message too.'
        : 'A merged model is in f32, twice the size of the download, because 16 bits would round a small update away.'}
    </p>
  {/if}
</section>

<style>
  p {
    overflow-wrap: anywhere;
  }
</style>
