<script lang="ts">
  import type { Responder } from '../../workers/adapter-service.ts';
  import type { Exchange } from '../state/conversation.svelte.ts';

  const { exchanges }: { exchanges: Exchange[] } = $props();

  const TITLES: Record<Responder, string> = {
    base: 'Base model',
    adapted: 'With the adapter',
    webllm: 'Merged, in WebLLM',
  };
</script>

<ol aria-label="Conversation">
  {#each exchanges as { said, replies }, i (i)}
    <li>
      <p class="said">{said}</p>
      <div class="replies">
        {#each Object.entries(replies) as [responder, { text, prompt, tokens }] (responder)}
          <div class="reply" role="group" aria-label={TITLES[responder as Responder]}>
            <h3>{TITLES[responder as Responder]}</h3>
            <p data-testid="reply">{text}</p>
            {#if prompt}
              <details>
                <summary class="note">The exact prompt, {tokens} tokens</summary>
                <pre>{prompt}</pre>
              </details>
            {/if}
          </div>
        {/each}
      </div>
    </li>
  {/each}
</ol>

<style>
  ol,
  li {
    display: grid;
    gap: 0.6rem;
  }
  ol {
    gap: 1.2rem;
  }
  p,
  pre {
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
  .said {
    justify-self: end;
    max-width: 85%;
    padding: 0.5rem 0.8rem;
    border-radius: 0.7rem;
    background: var(--accent);
    color: var(--on-accent);
  }
  .replies {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(14rem, 100%), 1fr));
    align-items: start;
    gap: 0.6rem;
  }
  .reply {
    display: grid;
    gap: 0.3rem;
    padding: 0.6rem 0.8rem;
    border-radius: 0.7rem;
    background: var(--sunken);
  }
  h3 {
    color: var(--muted);
  }
  summary {
    cursor: pointer;
  }
  pre {
    margin: 0.3rem 0 0;
    font-size: 0.78rem;
  }
</style>
