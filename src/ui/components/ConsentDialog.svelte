<script lang="ts">
  import { consent } from '../state/consent.svelte.ts';
  import CodeText from './CodeText.svelte';
</script>

{#key consent.question}
  {#if consent.question}
    {const { name, code, answer } = consent.question}
    <dialog aria-labelledby="consent-title" oncancel={() => answer(false)} {@attach (dialog) => dialog.showModal()}>
      <div class="stack">
        <h2 id="consent-title">Run this code?</h2>
        <p>
          <strong>{name}</strong> came with a link or a file. It would run apart from the page, with no network and no access
          to your runs or keys. It can still use your processor, and decides what a run learns.
        </p>
        <CodeText {code} />
        <div class="row">
          <button onclick={() => answer(false)}>Do not run it</button>
          <button class="primary" onclick={() => answer(true)}>Allow it to run</button>
        </div>
      </div>
    </dialog>
  {/if}
{/key}

<style>
  dialog {
    width: 52rem;
    max-width: calc(100vw - 1.5rem);
    padding: 1.25rem;
    border: 1px solid var(--line);
    border-radius: 0.9rem;
    background: var(--card);
    color: inherit;
    overflow-wrap: anywhere;
  }
  dialog::backdrop {
    background: #0009;
  }
  .row {
    justify-content: end;
  }
</style>
