<!-- The runs of an experiment or a lesson, each of which opens like any other. -->
<script lang="ts">
  import DeleteButton from '../components/DeleteButton.svelte';
  import { route } from '../state/route.svelte.ts';
  import { STATUS_TITLES } from '../state/run-status.ts';
  import { runs } from '../state/runs.svelte.ts';
  import type { Member } from './histories.svelte.ts';

  const { members }: { members: readonly Member[] } = $props();

  async function open(id: string): Promise<void> {
    if (await runs.select(id)) route.go('run');
  }
</script>

<details>
  <summary>Each run</summary>
  <ul>
    {#each members as { id, label, config } (id)}
      {const name = $derived(`${label}, seed ${config.seed}`)}
      {const status = $derived(runs.statusOf(id))}
      <li class="row">
        <p>{name} <span class="note">{status ? STATUS_TITLES[status] : 'Not begun, or deleted'}</span></p>
        {#if status}
          <button class="small" aria-label="Open {name}" onclick={() => open(id)}>Open</button>
          <DeleteButton what={name} act={() => runs.delete([id], name)} />
        {/if}
      </li>
    {/each}
  </ul>
</details>

<style>
  summary {
    font-weight: 600;
    cursor: pointer;
  }
  ul {
    margin-top: 0.5rem;
  }
  li {
    min-height: 2.6rem;
    padding-block: 0.3rem;
    border-top: 1px solid var(--line);
  }
  p {
    flex: 1 1 8rem;
    overflow-wrap: anywhere;
  }
</style>
