<!-- Mean curves and held-out results, with their exports. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { isInterpolated, type Band } from '../../training/comparison/chart.ts';
  import type { BudgetUnit, Contender } from '../../training/comparison/results.ts';
  import { resultRows } from '../../training/comparison/tables.ts';
  import TextTable from '../components/TextTable.svelte';
  import { fileName } from '../save-file.ts';
  import CurvesChart from './CurvesChart.svelte';
  import { EXPORTS } from './exports.ts';

  interface Props {
    title: string;
    /** Of the finished runs alone. */
    contenders: Contender[];
    /** With those under way. */
    drawn?: Contender[];
    unit: BudgetUnit;
    end?: number;
    /** Further exports. */
    further?: Snippet<[Band]>;
  }
  const { title, contenders, drawn = contenders, unit, end, further }: Props = $props();

  let band = $state<Band>('interval');
  const curves = $derived(drawn.filter(({ runs }) => runs[0].curve));
  const hasBand = $derived(curves.some(({ runs }) => runs.length > 1));
  const unfinished = $derived(
    curves.map(({ label }) => label).filter((label) => !contenders.some((done) => done.label === label)),
  );
</script>

<div class="row spread">
  <h3>Held-out success{hasBand ? ', as a mean over seeds' : ''}</h3>
  {#if hasBand}<select aria-label="Band" bind:value={band}>
      <option value="interval">with a 95% interval</option>
      <option value="range">with the range of the seeds</option>
    </select>{/if}
</div>
<CurvesChart contenders={drawn} {unit} {band} {end} />
{#if unfinished.length > 0}
  <p class="note">These curves are of one unfinished run each: {unfinished.join('; ')}.</p>
{/if}
{#if contenders.length > 0}
  {const { header, rows } = $derived(resultRows(contenders))}
  <TextTable label="Held-out results" header={header.with(0, 'Method')} {rows} />
  <div class="row spread">
    <p class="note">
      {hasBand ? '± is a 95% confidence interval over seeds.' : 'One seed gives no interval.'}
      {#if isInterpolated(drawn)}The seeds were measured at different points, so the curves interpolate.{/if}
    </p>
    <div class="row" role="group" aria-label="Exports">
      {#each Object.entries(EXPORTS) as [label, save] (label)}
        <button class="small" onclick={() => save({ name: fileName(title), contenders, unit, band })}>{label}</button>
      {/each}
      {@render further?.(band)}
    </div>
  </div>
{/if}

<style>
  select {
    min-height: 1.9rem;
    padding-inline: 0.4rem;
    font-size: 0.85rem;
  }
</style>
