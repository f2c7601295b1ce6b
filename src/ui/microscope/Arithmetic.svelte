<!-- The chosen step's advantage, worked out under one estimator. -->
<script lang="ts">
  import type { Cell } from '../../algorithms/credit/estimator.ts';
  import type { Panel } from './telling-step.ts';

  const { cell, panel }: { cell: Cell; panel: Panel } = $props();

  const { workings, total } = $derived(panel.explain(cell));
</script>

{#snippet written(line: string)}
  {#each line.split(/\^(\d+)/) as part, j (j)}{#if j % 2}<sup>{part}</sup>{:else}{part}{/if}{/each}
{/snippet}

<div class="arithmetic" role="group" aria-label="Arithmetic of {panel.title}">
  <h3>{panel.title}</h3>
  <p class="total">{total}</p>
  {#each workings as { title, weight, lines } (title)}
    <h4>{title}{weight === 1 ? '' : `, × ${weight}`}</h4>
    {#each lines as line, k (k)}
      {const text = $derived(typeof line === 'string' ? line : line.brief)}
      <p class={{ formula: !text.endsWith('.') }}>{@render written(text)}</p>
      {#if typeof line !== 'string'}
        <details>
          <summary>Show all, in order</summary>
          <p>{@render written(line.whole)}</p>
        </details>
      {/if}
    {/each}
  {/each}
</div>

<style>
  .arithmetic {
    font-size: 0.88rem;
    overflow-wrap: anywhere;
  }
  .total {
    font-size: 1.15rem;
    font-weight: 650;
    scroll-margin-bottom: 12rem;
  }
  h4 {
    margin: 0.6rem 0 0.1rem;
    color: var(--muted);
    font-size: 0.78rem;
  }
  .formula {
    margin-block: 0.15rem;
    padding-left: 0.6rem;
    border-left: 2px solid var(--accent);
    font-weight: 550;
  }
  summary {
    width: fit-content;
    color: var(--accent);
    font-size: 0.8rem;
    cursor: pointer;
  }
  details p {
    padding: 0.3rem 0.5rem;
    border-radius: 0.4rem;
    background: var(--sunken);
    white-space: pre-line;
  }
  sup {
    line-height: 0;
  }
</style>
