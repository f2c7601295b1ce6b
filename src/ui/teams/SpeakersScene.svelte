<script lang="ts">
  import { agentsOf } from '../../core/env.ts';
  import { environmentNamed } from '../../envs/registry.ts';
  import type { PictureProps } from '../picture-props.ts';

  const { env, steps }: PictureProps = $props();
  const speakers = $derived(agentsOf(environmentNamed(env.name), env));
</script>

<ol aria-label="Speakers">
  {#each speakers as name, i (name)}
    <li class={{ next: i === steps.length }}>
      <strong>{name}{i === speakers.length - 1 ? ' answers' : ''}</strong>
      {steps[i]?.action ?? '…'}
    </li>
  {/each}
</ol>

<style>
  ol {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(7rem, 1fr));
    gap: 0.5rem;
  }
  li {
    min-height: 4.5rem;
    padding: 0.6rem 0.8rem;
    border-radius: 0.9rem 0.9rem 0.9rem 0.2rem;
    background: var(--sunken);
    font-size: 0.9rem;
    overflow-wrap: anywhere;
  }
  .next {
    box-shadow: inset 0 0 0 2px var(--accent);
  }
  strong {
    display: block;
    color: var(--muted);
    font-size: 0.8rem;
  }
</style>
