<script lang="ts">
  import { storedRuns } from '../state/stored-runs.svelte.ts';
  import { FILE, RECORDED, sampleGroups } from './sample-groups.svelte.ts';

  const { source, index } = $derived(sampleGroups);
</script>

<label class="labelled source">
  Episodes from
  <select value={source?.key} onchange={({ currentTarget }) => sampleGroups.choose(currentTarget.value)}>
    <option value={RECORDED}>A recorded GRPO run</option>
    {#if sampleGroups.file}<option value={FILE}>{sampleGroups.file.title}</option>{/if}
    {#each storedRuns.runs as { id, name } (id)}<option value={id}>{name}</option>{/each}
  </select>
</label>
{#if source && source.numbers.length > 1}
  <label class="labelled grows">
    {source.unit}
    {source.numbers[index]} of {source.numbers.at(-1)}
    <input
      type="range"
      min="0"
      max={source.numbers.length - 1}
      aria-valuetext={String(source.numbers[index])}
      bind:value={() => index, (value) => sampleGroups.seek(value)}
    />
  </label>
{/if}

<style>
  .source {
    max-width: min(18rem, 100%);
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
