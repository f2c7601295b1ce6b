<script lang="ts">
  import { proxy, wrap } from 'comlink';
  import {
    checkMarkdown,
    checkTables,
    WEBLLM_MODEL,
    webLlmLines,
    type CheckReport,
    type WebLlmReport,
  } from '../../benchmark/report.ts';
  import { ROW_HEADER, ROW_NAMES, rowCells, type Row, type RowName } from '../../benchmark/rows.ts';
  import { bytesText, markdownTable } from '../../core/format.ts';
  import { messageOf } from '../../core/errors.ts';
  import type { Table } from '../../benchmark/profile.ts';
  import type { Benchmark, Finding } from '../../workers/benchmark.worker.ts';
  import TextTable from '../components/TextTable.svelte';
  import { saveFile } from '../save-file.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';

  interface Found {
    check?: CheckReport;
    webLlm?: WebLlmReport;
    device?: string;
    quick: boolean;
    rows: Row[];
    tables: Table[];
    remarks: string[];
  }

  const DOWNLOAD = bytesText(WEBLLM_MODEL.downloadBytes);
  const NOT_ASKED = { reason: `It downloads ${DOWNLOAD}, and “With WebLLM” was not ticked.` };

  let chosen = $state<RowName[]>(['matmul', 'train-tiny', 'advantages']);
  const options = $state({ profile: true, quick: false, webLlm: false });
  let stop = $state.raw<() => void>();
  let found = $state.raw<Found>();
  let doing = $state('');
  let fault = $state<string>();

  function take(finding: Finding): void {
    if (!found) return;
    if ('row' in finding) found = { ...found, rows: [...found.rows, finding.row] };
    else if (!('text' in finding)) found = { ...found, ...finding };
    else if (finding.isRemark) found = { ...found, remarks: [...found.remarks, finding.text] };
    else doing = finding.text;
  }

  /** In a worker of its own, which takes the peers' memory with it. */
  async function start(): Promise<void> {
    const worker = new Worker(new URL('../../workers/benchmark.worker.ts', import.meta.url), { type: 'module' });
    found = { webLlm: options.webLlm ? undefined : NOT_ASKED, quick: options.quick, rows: [], tables: [], remarks: [] };
    fault = undefined;
    doing = 'Starting';
    const request = { ...options, device: settings.device, rows: ROW_NAMES.filter((name) => chosen.includes(name)) };
    await new Promise<void>((resolve, reject) => {
      stop = resolve;
      worker.onerror = (event) =>
        reject(new Error(`The benchmark stopped (${event.message ?? 'it could not be loaded'}). Try fewer rows.`));
      wrap<Benchmark>(worker)(request, proxy(take)).then(resolve, reject);
    }).catch((error: unknown) => (fault = messageOf(error)));
    worker.terminate();
    found = { ...found, webLlm: found.webLlm ?? { reason: 'The benchmark ended before it came.' } };
    stop = undefined;
    doing = '';
  }

  function save(): void {
    const { check, webLlm, device, quick, rows, tables, remarks } = found!;
    const figures = [{ header: ROW_HEADER, rows: rows.map(rowCells) }, ...tables].map((table) =>
      markdownTable(table.header, table.rows),
    );
    const parts = [
      ...(device ? [`${device}${quick ? ', cut-down work' : ''}\n`, ...figures] : []),
      ...[...remarks, ...(fault ? [fault] : [])].map((remark) => `${remark}\n`),
      checkMarkdown(check!),
      '## A reply from WebLLM\n',
      ...webLlmLines(webLlm!).map((line) => `${line}\n`),
    ];
    saveFile('gymlet-benchmark.md', parts.join('\n'), 'text/markdown');
  }
</script>

<div class="stack">
  <section class="card" aria-labelledby="benchmark-title">
    <div>
      <h2 id="benchmark-title">How fast is it here?</h2>
      <p class="note">
        Gymlet beside jax-js, and on a GPU TensorFlow.js, on the same work. A peer gets a figure only if its results
        equal ours. The rows train-lora and rollout hold a model of 135M parameters. On a CPU, they and a whole run take
        a minute or two each. The report, which you can save and send, also holds the check by which auto picks a
        device.
      </p>
    </div>
    <div class="row" role="group" aria-label="What to measure">
      {#each ROW_NAMES as name (name)}<label class="chip">
          <input type="checkbox" value={name} bind:group={chosen} />{name === 'preset' ? 'a whole run' : name}
        </label>{/each}
      <label class="chip"><input type="checkbox" bind:checked={options.profile} />Profile an iteration</label>
      <label class="chip"><input type="checkbox" bind:checked={options.quick} />Cut the work down</label>
      <label class="chip">
        <input type="checkbox" bind:checked={options.webLlm} />With WebLLM, which downloads {DOWNLOAD}
      </label>
    </div>
    <div class="row">
      <button class="primary" onclick={() => (stop ? stop() : start())}>{stop ? 'Stop' : 'Measure'}</button>
      {#if found?.check && !stop}<button onclick={save}>Save as Markdown</button>{/if}
      <p class="note" aria-live="polite" data-testid="measuring">{doing}</p>
    </div>
    {#if runs.active}<p class="note">A run is under way, and will slow these down.</p>{/if}
    {#if fault}<p class="alert" role="alert">{fault}</p>{/if}
  </section>

  {#if found?.check}
    <div class="columns">
      <section class="card" aria-labelledby="check-title">
        <h2 id="check-title">The GPU against the CPU</h2>
        <p>{found.check.summary}</p>
        {#each checkTables(found.check) as [label, table] (label)}<TextTable {label} {...table} />{/each}
        <p class="note">{found.check.machine}</p>
      </section>
      {#if found.webLlm}
        <section class="card" aria-labelledby="reply-title">
          <h2 id="reply-title">A reply from WebLLM</h2>
          {#each webLlmLines(found.webLlm) as line (line)}<p>{line}</p>{/each}
        </section>
      {/if}
    </div>
  {/if}

  {#if found?.device}
    <section class="card" aria-labelledby="figures-title">
      <h2 id="figures-title">On {found.device}</h2>
      {#if found.quick}<p class="note">The work was cut down, so these figures show only that it runs.</p>{/if}
      {#if found.rows.length}<TextTable label="Figures" header={ROW_HEADER} rows={found.rows.map(rowCells)} />{/if}
      {#each found.remarks as remark, i (i)}<p class="note">{remark}</p>{/each}
    </section>
    {#if found.tables.length}
      {const [stages, traffic, kernels] = $derived(found.tables)}
      <div class="columns">
        <section class="card" aria-labelledby="stages-title">
          <h2 id="stages-title">An iteration, by stage</h2>
          <TextTable label="Stages" {...stages} />
          <TextTable label="Traffic" {...traffic} />
        </section>
        <section class="card" aria-labelledby="kernels-title">
          <h2 id="kernels-title">By kernel</h2>
          <TextTable label="Kernels" {...kernels} />
        </section>
      </div>
    {/if}
  {/if}
</div>
