<!-- What the next run will learn, and the task's other variants. -->
<script lang="ts">
  import { settings } from '../state/settings.svelte.ts';
  import { taskOf, variantOf } from './gallery.ts';

  const { description }: { description: string } = $props();

  const task = $derived(taskOf(settings.draft.env.name));
  const variants = $derived(Object.entries(task?.variants ?? {}));
  const chosen = $derived(variantOf(settings.preset));
</script>

<div class="about">
  <h2>{task?.title ?? 'Your environment'}</h2>
  <p data-testid="description">{description}</p>
</div>
{#if variants.length > 1 && !settings.controls}
  <div class="row" role="group" aria-label="Variants">
    {#each variants as [name, title] (name)}
      <button
        class="small"
        aria-pressed={name === chosen}
        onclick={() => name === chosen || settings.choosePresetUndoably(name, title)}
      >
        {title}
      </button>
    {/each}
  </div>
{/if}

<style>
  .about {
    display: flex;
    flex-wrap: wrap;
    align-items: baseline;
    gap: 0.1rem 0.9rem;
  }
  h2 {
    font-size: 1.25rem;
  }
  button {
    padding-inline: 0.8rem;
    border-radius: 1rem;
  }
  [aria-pressed='true'] {
    border-color: var(--accent);
    background: color-mix(in srgb, var(--gain) 18%, var(--card));
  }
</style>
