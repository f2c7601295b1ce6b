<script lang="ts">
  import { conversation } from '../state/conversation.svelte.ts';
  import FolderButton from './FolderButton.svelte';
  import ModelField from './ModelField.svelte';

  const { agent, loaded, busy, hasAdapter } = $derived(conversation);
</script>

<section class="card" aria-labelledby="adapter-title">
  <h2 id="adapter-title">Model and adapter</h2>
  <ModelField
    label="Model to chat with"
    value={conversation.model}
    disabled={busy}
    change={(name) => (conversation.model = name)}
  />
  <p data-testid="adapter">
    {#if loaded}The adapter is <strong>{loaded}</strong>.
    {:else if agent}The adapter is that of run <strong>{agent.title}</strong>, at iteration {agent.savedIteration}.
    {:else}There is no adapter yet. The preset smollm-lora makes one, or you can load one from PEFT.{/if}
  </p>
  <div class="row">
    <FolderButton
      label="Load an adapter"
      marker={/^adapter_config\.json$/}
      disabled={busy}
      choose={(name) => conversation.loadAdapter(name)}
    />
    {#if loaded}<button disabled={busy} onclick={() => (conversation.loaded = undefined)}>Unload it</button>{/if}
  </div>
  {#if hasAdapter}
    <div class="row">
      <button disabled={busy} onclick={() => conversation.save('adapter')}>Save for PEFT</button>
      <button disabled={busy} onclick={() => conversation.save('merged')}>Save merged</button>
      <button disabled={busy || conversation.inWebLlm} onclick={() => conversation.startWebLlm()}>Run in WebLLM</button>
    </div>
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
