<script lang="ts">
  import Papa from 'papaparse';
  import { EXAMPLE } from '../../envs/own-task/example.ts';
  import { tasksOf } from '../../envs/own-task/settings.ts';
  import { ROLES, type Mapping, type Role } from '../../envs/questions/mapping.ts';
  import { describeSet, letterOf, LIMITS, type Question } from '../../envs/questions/set.ts';
  import { textIn } from '../../envs/tables/sheet.ts';
  import FileButton from '../components/FileButton.svelte';
  import Scroller from '../components/Scroller.svelte';
  import { saveFile } from '../save-file.ts';
  import { TABLE_EXTENSIONS } from '../state/files.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { COLUMN_TITLES } from './form-words.ts';
  import { taskSettings, upload } from './upload.svelte.ts';

  const KEYS = { letter: 'letter', text: 'text', from0: 'number from 0', from1: 'number from 1' };
  const SHOWN = ['prompt', 'answer', 'context', 'options', 'accepted', 'system', 'tests'] as const;
  const ROWS = 5;
  const CHARACTERS = 160;

  const tasks = $derived(tasksOf(taskSettings()));
  const sheet = $derived(upload.opened?.sheets[0]);
  let showsAll = $state(false);
  /** Most files need only these. */
  const usedRoles = $derived(
    ROLES.filter(
      (role) => ['prompt', 'answer'].includes(role) || upload.columns?.[role].length || role in upload.mapping,
    ),
  );
  const showsLayout = $derived(
    showsAll || upload.fault || (upload.mapping.header ?? upload.mapping.decimal) !== undefined,
  );
  /** The tasks as they will be used, or the file's own cells while it cannot be. */
  const preview = $derived.by(() => {
    if (upload.fault) return sheet && { header: sheet.columns, rows: sheet.rows.slice(0, ROWS) };
    const first = [...tasks.train, ...tasks.heldOut].sort((a, b) => a.row - b.row).slice(0, ROWS);
    const roles = SHOWN.filter((role) => first.some((task) => task[role]));
    return {
      header: roles.map((role) => COLUMN_TITLES[role]),
      rows: first.map((task) => ({ row: task.row, cells: roles.map((role) => shownText(task, role)) })),
    };
  });

  function shownText(task: Question, role: (typeof SHOWN)[number]): string | undefined {
    if (role === 'options') return task.options?.map((text, i) => `${letterOf(i)}. ${text}`).join('\n');
    return role === 'accepted' ? task.accepted?.join('\n') : task[role];
  }

  /** By name where that is unique, since the other files may have their columns in another order. */
  function choose(role: Role, value: string): void {
    const columns = sheet!.columns;
    const name = columns[Number(value)] ?? '';
    upload.remap({ [role]: columns.indexOf(name) === columns.lastIndexOf(name) ? name : Number(value) + 1 });
  }

  function saveExample(): void {
    const data = [...EXAMPLE.train, ...EXAMPLE.heldOut].map(({ prompt, answer }) => [prompt, answer]);
    saveFile('help-desk.csv', Papa.unparse({ fields: ['prompt', 'answer'], data }), 'text/csv');
  }
</script>

<section class="card" aria-labelledby="tasks-title">
  <div class="row spread">
    <h2 id="tasks-title">1. Tasks</h2>
    <div class="row">
      {#if upload.isRefused}<button onclick={() => upload.dismissRefusal()}>
          Back to {upload.earlierSource ?? 'the example'}
        </button>
      {:else if upload.hasFile || settings.files.tasks}<button onclick={() => upload.close()}>
          Back to the example
        </button>
      {:else}<button onclick={saveExample}>Save the example</button>{/if}
      <FileButton
        multiple
        label="Open a file"
        accept={TABLE_EXTENSIONS.join()}
        take={(picked) => upload.open(picked)}
      />
    </div>
  </div>
  <p class="note">
    Drop a CSV, JSON, Parquet or xlsx file with a row for each prompt and its answer, up to {LIMITS.rows.toLocaleString(
      'en',
    )} rows and {LIMITS.bytes / 2 ** 20} MB. It is read and kept in this browser, and not uploaded.
  </p>
  {#if upload.hasFile}
    <div class="mapping">
      {#if sheet}
        {#each showsAll ? ROLES : usedRoles as role (role)}
          {const places = $derived(upload.columns?.[role] ?? [])}
          <label class="labelled">
            {COLUMN_TITLES[role]}
            <select
              value={places.length > 1 ? 'several' : (places[0] ?? -1)}
              onchange={({ currentTarget }) => choose(role, currentTarget.value)}
            >
              <option value={-1}>none</option>
              {#if places.length > 1}
                <option value="several">{places.map((at) => sheet.columns[at]).join(', ')}</option>
              {/if}
              {#each sheet.columns as name, i (i)}<option value={i}>{name}</option>{/each}
            </select>
          </label>
        {/each}
      {/if}
      {#if upload.columns?.options.length}
        <label class="labelled">
          Right option, by its
          <select
            value={upload.mapping.key ?? ''}
            onchange={({ currentTarget }) =>
              upload.remap({ key: (currentTarget.value || undefined) as Mapping['key'] })}
          >
            <option value="">auto</option>
            {#each Object.entries(KEYS) as [key, title] (key)}<option value={key}>{title}</option>{/each}
          </select>
        </label>
      {/if}
      {#if showsLayout && (!sheet || sheet.isGrid)}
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
      {#if sheet}
        <button class="small" aria-expanded={showsAll} onclick={() => (showsAll = !showsAll)}>
          {showsAll ? 'Fewer' : 'More'} columns
        </button>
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
                {const cell = $derived(textIn(cells[k]))}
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
    align-items: end;
    gap: 0.5rem;
  }
  .mapping button {
    justify-self: start;
    margin-bottom: 0.25rem;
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
    white-space: pre-line;
    overflow-wrap: anywhere;
  }
</style>
