<!-- How long a run learned its rows' answers, and what each stage gained. -->
<script lang="ts">
  import { cellsOf, gainsOf, type Results } from '../../training/gains.ts';
  import TextTable from '../components/TextTable.svelte';
  import ValidationChart from './ValidationChart.svelte';

  const { results }: { results: Results } = $props();

  const gains = $derived(gainsOf(results));
  const checks = $derived(results.validation!.warmStart);
</script>

{#if gains.length > 0 || results.warmSteps > 0}
  <section class="card" aria-labelledby="result-title">
    <div class="row spread">
      <h2 id="result-title">{gains.length > 0 ? 'Result' : 'Learning the answers'}</h2>
      {#if results.after}<a href="#try">Read its mistakes, and ask it</a>{/if}
    </div>
    {#if gains.length > 0}
      <TextTable
        label="Result by stage"
        header={['On held-out rows', 'Success', 'Gain in points']}
        rows={gains.map((gain) => cellsOf(gain).slice(0, -1))}
      />
      {#each gains.filter(({ remark }) => remark) as { name, title, remark } (name)}
        <p class="note"><b>{title}.</b> {remark}</p>
      {/each}
    {/if}
    {#if checks.length > 0}<ValidationChart {checks} />{/if}
  </section>
{/if}
