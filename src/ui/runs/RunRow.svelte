<script lang="ts">
  import { sum } from '../../core/arrays.ts';
  import { percent, storageText } from '../../core/format.ts';
  import type { StoredRun } from '../../workers/run-store/database.ts';
  import DeleteButton from '../components/DeleteButton.svelte';
  import { route } from '../state/route.svelte.ts';
  import { STATUS_TITLES } from '../state/run-status.ts';
  import { storedRuns } from '../state/stored-runs.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';

  const { run, chosen, choose }: { run: StoredRun; chosen: boolean; choose: (on: boolean) => void } = $props();

  let isRenaming = $state(false);
  const { name, last, best } = $derived(run);
  const measuredAt = $derived(run.state === 'finished' ? last.iteration : last.measuredAt);
  const status = $derived(runs.statusOf(run.id) ?? 'deleted');

  function rename(text: string): void {
    if (isRenaming && text.trim() && text !== name) void storedRuns.rename(run, text.trim());
    isRenaming = false;
  }

  async function open(): Promise<void> {
    if (await runs.select(run.id)) route.go('run');
  }
</script>

<li aria-label={name} aria-current={run.id === runs.selected?.id}>
  <input
    type="checkbox"
    aria-label="Choose {name}"
    disabled={run.state !== 'finished'}
    bind:checked={() => chosen, choose}
  />
  <div class="what">
    {#if isRenaming}
      <input
        type="text"
        aria-label="New name"
        maxlength="200"
        value={name}
        onblur={({ currentTarget }) => rename(currentTarget.value)}
        onkeydown={({ key, currentTarget }) =>
          key === 'Enter' ? currentTarget.blur() : key === 'Escape' && (isRenaming = false)}
        {@attach (input) => (input.focus(), input.select())}
      />
    {:else}<strong>{name}</strong>{/if}
    <span class={['tag', { attention: run.state === 'running' }]}>{STATUS_TITLES[status]}</span>
    {#if run.hasCode}<span class="tag">{run.trusted ? 'Has code' : 'Has code, not yet allowed'}</span>{/if}
    <p class="note">
      {run.detail} · {new Date(run.created).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' })} ·
      {storageText(sum(Object.values(run.bytes)))}
    </p>
  </div>
  <div class="marks">
    <p>
      <b>{last.success === undefined ? '–' : percent(last.success)}</b>
      {#if last.success !== undefined}<span class="note">
          {measuredAt === undefined ? 'when last measured' : `at iteration ${measuredAt}`}
        </span>{/if}
    </p>
    {#if measuredAt !== last.iteration}<p class="note">Saved at iteration {last.iteration}</p>{/if}
    {#if best}<p class="note">Best: {percent(best.success)} at {best.iteration}</p>{/if}
  </div>
  <div class="row actions">
    <button class="small" onclick={open}>Open</button>
    <button class="small" onclick={() => (isRenaming = true)}>Rename</button>
    <button class="small" onclick={() => storedRuns.export(run)}>Export</button>
    <button
      class="small"
      disabled={!best || best.iteration === last.iteration}
      onclick={() => storedRuns.copyBest(run)}
    >
      Copy the best
    </button>
    <DeleteButton what={name} act={() => runs.delete([run.id], name)} />
  </div>
</li>

<style>
  li[aria-current='true'] strong {
    color: var(--accent);
  }
  li {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr) 11rem auto;
    align-items: center;
    gap: 0.4rem 1rem;
    padding-block: 0.6rem;
    border-top: 1px solid var(--line);
    overflow-wrap: anywhere;
  }
  strong {
    margin-right: 0.3rem;
    font-weight: 620;
  }
  b {
    font-size: 1.15rem;
  }
  .attention {
    background: var(--gold-wash);
    color: var(--gold);
  }
  [type='checkbox'] {
    width: 1.1rem;
    height: 1.1rem;
    margin: 0;
  }
  .actions {
    gap: 0.35rem;
  }
  @media (max-width: 960px) {
    li {
      grid-template-columns: auto minmax(0, 1fr);
      column-gap: 0.7rem;
    }
    .marks,
    .actions {
      grid-column: 2;
    }
    .marks {
      display: flex;
      flex-wrap: wrap;
      align-items: baseline;
      column-gap: 1rem;
    }
  }
</style>
