<script lang="ts">
  import { conversation } from '../state/conversation.svelte.ts';
  import { route } from '../state/route.svelte.ts';

  /** `before` may choose the run whose adapter they act on. */
  const { before }: { before?(): void } = $props();

  const { busy } = $derived(conversation.work);

  function save(what: 'adapter' | 'merged' | 'gguf'): void {
    before?.();
    void conversation.save(what);
  }

  function startWebLlm(): void {
    before?.();
    route.go('chat');
    if (!conversation.inWebLlm) void conversation.startWebLlm();
  }
</script>

<div class="row">
  <button disabled={busy} onclick={() => save('adapter')}>Save for PEFT</button>
  <button disabled={busy} onclick={() => save('merged')}>Save merged</button>
  {#if before || conversation.agent}<button disabled={busy} onclick={() => save('gguf')}>Save as GGUF</button>{/if}
  <button disabled={busy} onclick={startWebLlm}>Run in WebLLM</button>
</div>
