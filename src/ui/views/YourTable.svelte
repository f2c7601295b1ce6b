<script lang="ts">
  import Papa from 'papaparse';
  import { BUILT_IN } from '../../envs/twenty-questions/built-in.ts';
  import { twentyQuestions } from '../../envs/twenty-questions/index.ts';
  import { LIMITS, type Table } from '../../envs/twenty-questions/table.ts';
  import FileButton from '../components/FileButton.svelte';
  import { saveFile } from '../save-file.ts';
  import { files, TABLE_EXTENSIONS } from '../state/files.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';

  const table = $derived((settings.files.table?.value ?? BUILT_IN) as Table);

  function prepare(): void {
    if (settings.draft.env.name !== twentyQuestions.name) settings.choosePreset('twenty-questions');
    location.hash = '#train';
  }

  function saveExample(): void {
    const { objects, questions, answers } = BUILT_IN;
    const data = objects.map((object, i) => [object, ...[...answers[i]].map((digit) => (+digit ? 'yes' : 'no'))]);
    saveFile('twenty-questions.csv', Papa.unparse({ fields: ['object', ...questions], data }), 'text/csv');
  }
</script>

<div class="columns">
  <section class="card" aria-labelledby="table-title">
    <h2 id="table-title">{settings.files.table?.source ?? 'The built-in table'}</h2>
    <p class="note">An agent learns to play 20 Questions on this table. Under Ask, it then guesses your object.</p>
    <p data-testid="table-size">{table.objects.length} objects × {table.questions.length} questions</p>
    {#if table.notes}<p role="status">{table.notes.join(' ')}</p>{/if}
    <p class="note">
      {#if settings.files.table}The next run uses it.{:else}Its answers are model-labelled: no person rated them.{/if}
      The setting Objects says how many a run plays with.
    </p>
    <p class="note">
      Your own table is a CSV, JSON, Parquet or xlsx file with a row per object and a column per question, up to {LIMITS.objects}
      ×
      {LIMITS.questions}. Cells hold yes or no, 1 or 0, or ratings from 1 to 5, where 4 and 5 count as yes.
    </p>
    <div class="row">
      <button class="primary" onclick={prepare}>Use it in a run</button>
      <FileButton
        label="Load a table"
        accept={TABLE_EXTENSIONS.join()}
        take={(picked) => files.load('table', picked)}
      />
      {#if settings.files.table}
        <button onclick={() => settings.setFile('table')}>Back to the built-in one</button>
      {:else}
        <button onclick={saveExample}>Save this one as CSV</button>
      {/if}
    </div>
    {#if files.faults.table}<p class="alert" role="alert">{files.faults.table}</p>{/if}
  </section>
</div>

<style>
  h2,
  [role='status'] {
    overflow-wrap: anywhere;
  }
</style>
