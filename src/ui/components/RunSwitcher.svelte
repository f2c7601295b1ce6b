<!-- The selected run's name is on screen in every view. -->
<script lang="ts">
  import { groupBy } from '../../core/arrays.ts';
  import { STATUS_TITLES } from '../state/run-status.ts';
  import { runs } from '../state/runs.svelte.ts';

  const shelves = $derived(groupBy(runs.all, ({ experiment }) => experiment));

  async function choose(select: HTMLSelectElement): Promise<void> {
    if (!(await runs.select(select.value))) select.value = runs.selected?.id ?? '';
  }
</script>

{#if runs.all.length > 0}
  <div class="switcher">
    <select
      aria-label="Selected run"
      value={runs.selected?.id ?? ''}
      onchange={({ currentTarget }) => choose(currentTarget)}
    >
      {#if !runs.selected}<option value="" disabled>No run is selected</option>{/if}
      {#each shelves as [experiment, members] (experiment)}
        <optgroup label={experiment ? members[0].detail : 'Your runs'}>
          {#each members as { id, name, preset, env } (id)}<option value={id}>{name} ({preset ?? env})</option>{/each}
        </optgroup>
      {/each}
    </select>
    {#if runs.selected}
      <a class="tag" href="#run" data-testid="run-status">{STATUS_TITLES[runs.selected.status]}</a>
    {/if}
  </div>
{/if}

<style>
  .switcher {
    display: flex;
    align-items: center;
    gap: 0.5rem;
    min-width: 0;
  }
  select {
    min-width: 0;
    max-width: 20rem;
    font-weight: 600;
    text-overflow: ellipsis;
  }
  a {
    white-space: nowrap;
    text-decoration: none;
  }
</style>
