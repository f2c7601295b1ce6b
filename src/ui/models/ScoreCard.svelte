<script lang="ts">
  import { sum } from '../../core/arrays.ts';
  import TextTable from '../components/TextTable.svelte';
  import { conversation } from '../state/conversation.svelte.ts';

  let text = $state('');
  const { scored } = $derived(conversation);
  const figures = (of: (logprobs: number[]) => number): string[] =>
    scored!.columns.map((logprobs) => of(logprobs).toFixed(4));
</script>

<section class="card" aria-labelledby="score-title">
  <h2 id="score-title">Score a text</h2>
  <form class="fields" onsubmit={(event) => (event.preventDefault(), conversation.score(text))}>
    <label class="labelled grows">Text, with no template <input type="text" required bind:value={text} /></label>
    <button disabled={conversation.work.busy}>Score</button>
  </form>
  {#if scored}
    <TextTable
      label="Log-probabilities"
      header={['Token', 'Base', 'With the adapter'].slice(0, 1 + scored.columns.length)}
      rows={[
        ['In all', ...figures(sum)],
        ...scored.pieces.slice(1).map((piece, i) => [JSON.stringify(piece), ...figures((logprobs) => logprobs[i])]),
      ]}
    />
  {/if}
</section>
