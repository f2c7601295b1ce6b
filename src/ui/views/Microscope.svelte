<script lang="ts">
  import { untrack } from 'svelte';
  import { episodeLines } from '../../training/files/episode-lines.ts';
  import FileButton from '../components/FileButton.svelte';
  import CreditBench from '../microscope/CreditBench.svelte';
  import OneUpdate from '../microscope/OneUpdate.svelte';
  import { sampleGroups } from '../microscope/sample-groups.svelte.ts';
  import SampleGroupPicker from '../microscope/SampleGroupPicker.svelte';
  import { saveFile } from '../save-file.ts';
  import { route } from '../state/route.svelte.ts';

  const { scope } = sampleGroups;

  $effect(() => {
    const view = route.view;
    const run = route.get('run');
    const iteration = route.get('iteration');
    if (view === 'microscope') {
      untrack(() => void (run ? sampleGroups.choose(run, Number(iteration)) : sampleGroups.catchUp()));
    }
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
  </section>
  {#if scope.group.length > 0}
    <section class="card" aria-label="Credit microscope">
      <h2 class="visually-hidden">Credit microscope</h2>
      <CreditBench {scope} />
    </section>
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
