<!-- Each agent's card, once that agent has seen it, with the word that it said. -->
<script lang="ts">
  import { wordIn, type Deal } from '../../envs/passphrase/cards.ts';
  import { NAMES } from '../../envs/speaking-team.ts';
  import type { PictureProps } from '../picture-props.ts';

  const { task, steps }: PictureProps = $props();
  const { cards } = $derived(task as Deal);
</script>

<ol aria-label="Cards">
  {#each cards as card, i (i)}
    {const said = $derived(steps[i] && wordIn(steps[i].action, card))}
    <li class={{ next: i === steps.length }}>
      <strong>{NAMES[i]}</strong>
      {#each card as word (word)}
        {#if word === said}<mark>{word}</mark>{:else}<span>{i <= steps.length ? word : '?'}</span>{/if}
      {/each}
    </li>
  {/each}
</ol>

<style>
  ol {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(5.5rem, 1fr));
    gap: 0.5rem;
  }
  li {
    display: grid;
    gap: 0.15rem;
    padding: 0.6rem;
    border-radius: 0.6rem;
    background: var(--sunken);
    font-size: 0.9rem;
    text-align: center;
  }
  .next {
    box-shadow: inset 0 0 0 2px var(--accent);
  }
  strong {
    color: var(--muted);
    font-size: 0.8rem;
  }
  mark {
    border-radius: 0.3rem;
    background: color-mix(in srgb, var(--gain) 30%, var(--card));
    color: inherit;
    font-weight: 600;
  }
</style>
