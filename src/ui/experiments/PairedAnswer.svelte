<!-- Whether each method differs from the baseline. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import {
    differenceRows,
    differencesCaption,
    verdictOf,
    type PairedDifference,
  } from '../../training/comparison/paired.ts';
  import TextTable from '../components/TextTable.svelte';

  interface Props {
    differences: PairedDifference[];
    labels: string[];
    chooseBaseline: (label: string) => void;
    /** While runs are missing, a verdict could still change. */
    isComplete: boolean;
    children: Snippet;
  }
  const { differences, labels, chooseBaseline, isComplete, children }: Props = $props();
</script>

<section class="card" aria-labelledby="answer-title">
  <div class="row spread">
    <h2 id="answer-title">Is there a difference?</h2>
    <label class="row">
      Baseline
      <select bind:value={() => differences[0].baseline, chooseBaseline}>
        {#each labels as label (label)}<option>{label}</option>{/each}
      </select>
    </label>
  </div>
  {#if isComplete}
    {#each differences as difference (difference.method)}<p data-testid="verdict">{verdictOf(difference)}</p>{/each}
  {:else}
    <p class="note">These are the seeds so far. The answer comes when every run has finished.</p>
  {/if}
  <TextTable label="Paired differences" {...differenceRows(differences)} />
  <p class="note">{differencesCaption(differences)}</p>
  {@render children()}
</section>

<style>
  p {
    overflow-wrap: anywhere;
  }
  select {
    max-width: 13rem;
  }
</style>
