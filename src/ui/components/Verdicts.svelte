<script lang="ts">
  import type { Verdict } from '../../core/episode.ts';

  const { verdicts }: { verdicts: Verdict[] } = $props();
</script>

<ul aria-label="Verdicts">
  {#each verdicts as { criterion, reason, score }, k (k)}
    <li>
      <b>{score.toFixed(1)}</b>
      <span><strong>{criterion}</strong> <em>{reason}</em></span>
    </li>
  {/each}
</ul>

<style>
  ul {
    display: grid;
    gap: 0.3rem;
  }
  li {
    display: flex;
    gap: 0.7rem;
    padding: 0.5rem 0.7rem;
    border-radius: 0.5rem;
    background: var(--sunken);
    font-size: 0.85rem;
  }
  span {
    overflow-wrap: anywhere;
  }
  strong {
    display: block;
    font-weight: 600;
  }
</style>
