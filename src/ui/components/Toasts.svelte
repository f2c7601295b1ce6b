<script lang="ts">
  import { toasts, type Toast } from '../state/toasts.svelte.ts';

  function undo(toast: Toast): void {
    toasts.dismiss(toast);
    toast.undo?.();
  }
</script>

<section aria-label="Messages" aria-live="polite">
  {#each toasts.shown as toast (toast)}
    <div class={['toast', { failed: toast.isAlert }]}>
      <p role={toast.isAlert ? 'alert' : undefined}>{toast.text}</p>
      {#if toast.undo}<button class="small" onclick={() => undo(toast)}>Undo</button>{/if}
      <button class="small" aria-label="Dismiss" onclick={() => toasts.dismiss(toast)}>✕</button>
    </div>
  {/each}
</section>

<style>
  section {
    position: fixed;
    z-index: 10;
    inset: auto auto 1rem 1rem;
    display: grid;
    gap: 0.5rem;
    max-width: min(32rem, 100vw - 2rem);
    max-height: 40vh;
    overflow-y: auto;
  }
  .toast {
    display: flex;
    align-items: center;
    gap: 0.6rem;
    padding: 0.6rem 0.8rem;
    border: 1px solid var(--muted);
    border-radius: 0.7rem;
    background: var(--card);
  }
  .failed {
    border-color: var(--danger);
    background: var(--danger-wash);
    color: var(--danger);
  }
  p {
    flex: 1;
    overflow-wrap: anywhere;
  }
</style>
