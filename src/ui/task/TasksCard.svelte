<script lang="ts">
  import Papa from 'papaparse';
  import { EXAMPLE } from '../../envs/own-task/example.ts';
  import { tasksOf } from '../../envs/own-task/settings.ts';
  import { ROLES, type Mapping, type Role } from '../../envs/questions/mapping.ts';
  import { describeSet, LIMITS } from '../../envs/questions/set.ts';
  import FileButton from '../components/FileButton.svelte';
  import Scroller from '../components/Scroller.svelte';
  import { saveFile } from '../save-file.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { taskSettings, upload } from './upload.svelte.ts';

  const TITLES: Record<Role, string> = {
    prompt: 'Prompt',
    answer: 'Answer',
    context: 'Context',
    tests: 'Tests',
    kind: 'Results by',
    split: 'Train or test',
  };
  const [ROWS, CHARACTERS] = [5, 160];

  const tasks = $derived(tasksOf(taskSettings()));
  const sheet = $derived(upload.sheets[0]);
  /** The tasks as they will be used, or the file's own cells while it cannot be. */
  const preview = $derived.by(() => {
    if (upload.fault) return sheet && { header: sheet.columns, rows: sheet.rows.slice(0, ROWS) };
    const first = [...tasks.train, ...tasks.heldOut].sort((a, b) => a.row - b.row).slice(0, ROWS);
    const roles = (['prompt', 'answer', 'context', 'tests'] as const).filter((role) =>
      first.some((task) => task[role]),
    );
    return {
      header: roles.map((role) => TITLES[role]),
      rows: first.map((task) => ({ row: task.row, cells: roles.map((role) => task[role]) })),
    };
  });

  function saveExample(): void {
    const data = [...EXAMPLE.train, ...EXAMPLE.heldOut].map(({ prompt, answer }) => [prompt, answer]);
    saveFile('help-desk.csv', Papa.unparse({ fields: ['prompt', 'answer'], data }), 'text/csv');
  }
</script>

<section class="card" aria-labelledby="tasks-title">
  <div class="row spread">
    <h2 id="tasks-title">1. Tasks</h2>
    <div class="row">
      {#if upload.hasFile || settings.files.tasks}<button onclick={() => upload.close()}>Back to the example</button>
      {:else}<button onclick={saveExample}>Save the example</button>{/if}
      <FileButton
        multiple
        label="Open a file"
        accept=".csv,.tsv,.txt,.jsonl,.json,.gz"
        take={(picked) => upload.open(picked)}
      />
    </div>
  </div>
  <p class="note">
    Drop a CSV, TSV or JSONL file with a row for each prompt and its answer, up to {LIMITS.rows.toLocaleString('en')} rows
    and {LIMITS.bytes / 2 ** 20} MB. It is read in this tab, and not uploaded.
  </p>
  {#if upload.hasFile}
    <div class="mapping">
      {#each sheet ? ROLES : [] as role (role)}
        <label class="labelled">
          {TITLES[role]}
          <select
            value={upload.columns?.[role]}
            onchange={({ currentTarget }) => upload.remap({ [role]: Number(currentTarget.value) + 1 || '' })}
          >
            <option value={-1}>–</option>
            {#each sheet.columns as name, i (i)}<option value={i}>{name}</option>{/each}
          </select>
        </label>
      {/each}
      {#if !sheet || sheet.separator}
        <label class="labelled">
          Row of names (0: none)
          <input
            type="number"
            min="0"
            placeholder="auto"
            value={upload.mapping.header}
            onchange={({ currentTarget: { value } }) =>
              upload.remap({ header: /^\d+$/.test(value) ? Number(value) : undefined })}
          />
        </label>
        <label class="labelled">
          Decimal mark
          <select
            value={upload.mapping.decimal ?? ''}
            onchange={({ currentTarget }) =>
              upload.remap({ decimal: (currentTarget.value || undefined) as Mapping['decimal'] })}
          >
            <option value="">auto</option><option>point</option><option>comma</option>
          </select>
        </label>
      {/if}
    </div>
  {/if}
  {#if upload.fault}<p class="alert" role="alert">{upload.fault}</p>
  {:else}<p role="status">{upload.isReading ? 'Reading…' : describeSet(tasks)}</p>{/if}
  {#if preview}
    <Scroller label="Preview">
      <table class="data">
        <thead>
          <tr>
            <th>Row</th>{#each preview.header as name, k (k)}<th>{name}</th>{/each}
          </tr>
        </thead>
        <tbody>
          {#each preview.rows as { row, cells }, i (i)}
            <tr>
              <th scope="row">{row}</th>
              {#each preview.header.keys() as k (k)}
                {const cell = $derived(cells[k] ?? '')}
                <td>{cell.length > CHARACTERS ? `${cell.slice(0, CHARACTERS)}…` : cell}</td>
              {/each}
            </tr>
          {/each}
        </tbody>
      </table>
    </Scroller>
  {/if}
</section>

<style>
  .mapping {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(9.5rem, 1fr));
    gap: 0.5rem;
  }
  .mapping :is(select, input) {
    width: 100%;
    min-width: 0;
  }
  p {
    overflow-wrap: anywhere;
  }
  td {
    min-width: 6rem;
    white-space: normal;
    overflow-wrap: anywhere;
  }
</style>
