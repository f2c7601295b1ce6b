<script lang="ts">
  import { untrack } from 'svelte';
  import { z } from 'zod';
  import { episodeLines } from '../../training/files/episode-lines.ts';
  import FileButton from '../components/FileButton.svelte';
  import CreditBench from '../microscope/CreditBench.svelte';
  import LossCard from '../microscope/LossCard.svelte';
  import OneUpdate from '../microscope/OneUpdate.svelte';
  import { RECORDED, sampleGroups } from '../microscope/sample-groups.svelte.ts';
  import SampleGroupPicker from '../microscope/SampleGroupPicker.svelte';
  import { saveFile } from '../save-file.ts';
  import { keepEdits } from '../state/kept-edits.svelte.ts';
  import { route } from '../state/route.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';

  const { scope } = sampleGroups;

  const dials = {
    gamma: z.number(),
    lambda: z.number(),
    gaeGamma: z.number(),
    gaeLambda: z.number(),
    whiten: z.boolean(),
    statsOver: z.enum(['steps', 'trajectories']).optional(),
  };
  const keepDials = keepEdits('microscope dials', dials, scope, () => scope.origin.runId ?? scope.origin.title);

  // The address is used once, so that a reload does not undo a later choice.
  $effect(() => {
    const run = route.view === 'microscope' && route.get('run');
    if (!run) return;
    untrack(() => void sampleGroups.choose(run, Number(route.get('iteration'))));
    location.replace('#microscope');
  });
</script>

<div class="stack">
  <section class="card" aria-label="Choice of a group">
    <div class="fields">
      <SampleGroupPicker />
      <div class="row files">
        <FileButton label="Import JSONL" accept=".jsonl,.json,.txt" take={([file]) => sampleGroups.import(file)} />
        <button
          disabled={!scope.group.length}
          onclick={() => saveFile('gymlet-group.jsonl', episodeLines(scope.group), 'application/jsonl')}
        >
          Export this group
        </button>
      </div>
    </div>
    {#if sampleGroups.fault}<p class="alert" role="alert">{sampleGroups.fault}</p>{/if}
    {#if runs.selected && !sampleGroups.followed && sampleGroups.source?.key === RECORDED}
      <p class="note">{runs.selected.title} has played no episodes in this browser, so a recorded run is shown.</p>
    {/if}
  </section>
  {#if scope.group.length > 0}
    <section class="card" aria-label="Credit microscope" onchange={keepDials}>
      <h2 class="visually-hidden">Credit microscope</h2>
      <CreditBench {scope} />
    </section>
    <LossCard {scope} />
    <OneUpdate {scope} />
  {/if}
</div>

<style>
  .fields {
    column-gap: 1.5rem;
  }
  .files {
    margin-left: auto;
  }
</style>
