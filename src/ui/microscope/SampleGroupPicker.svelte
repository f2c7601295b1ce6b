<script lang="ts">
  import { untrack } from 'svelte';
  import { route } from '../state/route.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';
  import { storedRuns } from '../state/stored-runs.svelte.ts';
  import { runLabels } from './run-labels.ts';
  import { FILE, RECORDED, sampleGroups } from './sample-groups.svelte.ts';

  const { source, index, fileName, followed, scope } = $derived(sampleGroups);
  const isInSight = $derived(route.view === 'editor' || (route.view === 'microscope' && !route.get('run')));
  /** The group holds still while a run trains, and catches up when the run pauses or ends. */
  const occasion = $derived(isInSight && `${followed} ${runs.selected?.id} ${runs.selected?.status}`);
  const groupName = $derived(source?.key === FILE && scope.group[0].group);

  $effect(() => void (occasion && untrack(() => sampleGroups.catchUp())));

  async function choose(select: HTMLSelectElement): Promise<void> {
    await sampleGroups.choose(select.value);
    // A choice that failed must not stand over another's episodes.
    select.value = source?.key ?? RECORDED;
  }
</script>

<label class="labelled source">
  Episodes from
  <select value={source?.key} onchange={({ currentTarget }) => choose(currentTarget)}>
    <option value={RECORDED}>A recorded GRPO run</option>
    {#if fileName}<option value={FILE}>{source?.key === FILE ? source.title : fileName}</option>{/if}
    {#each runLabels(runs.all, storedRuns.experiments) as { id, label } (id)}<option value={id}>{label}</option>{/each}
  </select>
</label>
{#if source && source.numbers.length > 1}
  <label class="labelled grows">
    {source.unit}
    {source.numbers[index]} of {source.numbers.at(-1)}{groupName ? `: “${groupName}”` : ''}
    <input
      type="range"
      min="0"
      max={source.numbers.length - 1}
      aria-valuetext={String(source.numbers[index])}
      bind:value={() => index, (value) => sampleGroups.seek(value)}
    />
  </label>
{:else if source && source.key !== RECORDED}
  <p class="note only">{source.unit} {groupName ? `“${groupName}”` : source.numbers[0]}</p>
{/if}

<style>
  .source {
    max-width: min(18rem, 100%);
  }
  .grows,
  .only {
    overflow-wrap: anywhere;
  }
  .only {
    padding-bottom: 0.6rem;
  }
  select {
    width: 100%;
    min-width: 0;
  }
  input {
    height: 2.5rem;
    margin: 0;
  }
</style>
