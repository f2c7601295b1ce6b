<script lang="ts">
  import { untrack } from 'svelte';
  import { groupBy } from '../../core/arrays.ts';
  import { unitOf } from '../../training/comparison/contenders.ts';
  import { departures } from '../../training/comparison/departures.ts';
  import { configDifferences } from '../../training/comparison/differences.ts';
  import type { Sweep } from '../../training/comparison/sweep.ts';
  import { unitRatioNote } from '../../training/config/own-loss.ts';
  import { policyKind } from '../../training/config/roles.ts';
  import PresetOptions from '../components/PresetOptions.svelte';
  import CodeNotice from '../editor/CodeNotice.svelte';
  import { methodTitle } from '../method-title.ts';
  import { consent } from '../state/consent.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { design } from './design.svelte.ts';
  import { experiments } from './experiments.svelte.ts';

  /** A warm start depends on these. */
  const BEFORE_LEARNING = /^(env|model|warmStart|pretrained)\./;

  const { methods, sweeps, unit } = $derived(design.choices);
  const { runs, trials, fault } = $derived(design.plan);
  const [variants, seeds] = $derived([
    groupBy(runs ?? [], ({ label }) => label).size,
    groupBy(runs ?? [], ({ config }) => config.seed).size,
  ]);
  const isChat = $derived(policyKind(settings.draft) === 'chat');
  const offered = $derived(
    settings.algorithms.filter(({ name, kind }) => (kind === 'prompts') === isChat || methods.includes(name)),
  );
  const varied = $derived(sweeps.map(({ path }) => path));
  const edits = $derived(departures(runs ?? [], settings.preset, varied, methodTitle));
  const sharesWarmStart = $derived(
    !isChat && !configDifferences(runs ?? []).rows.some(({ path }) => BEFORE_LEARNING.test(path)),
  );
  const usesCode = $derived(runs?.some(({ config }) => config.plugin));
  const ratioNote = $derived(runs?.map(({ config }) => unitRatioNote(config)).find(Boolean));
  const hasOwnBudget = $derived(Object.values(settings.usable.budget).some(Boolean));
  /** Its settings are not known yet. */
  const unreadPlugin = $derived(settings.ownCode?.defaults ? undefined : settings.ownCode?.plugin);
  let isQueueing = false;
  const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

  $effect(() => {
    if (unreadPlugin && consent.has(unreadPlugin)) untrack(() => void design.learnPluginSettings());
  });

  function editSweep(i: number, changes: Partial<Sweep>): void {
    design.edit({ sweeps: sweeps.with(i, { ...sweeps[i], ...changes }) });
  }

  function addSweep(): void {
    const path = design.paths.find((other) => !varied.includes(other)) ?? design.paths[0] ?? '';
    design.edit({ sweeps: [...sweeps, { path, values: '' }] });
  }

  async function queue({ detail: clicks }: MouseEvent): Promise<void> {
    if (!runs || isQueueing || clicks > 1) return;
    isQueueing = true;
    // The plan depends on the plugin's settings.
    if ((!usesCode || (await design.learnPluginSettings())) && design.plan.runs) {
      await experiments.add(design.plan.runs, design.plan.trials);
    }
    isQueueing = false;
  }
</script>

<section class="card" aria-labelledby="design-title">
  <h2 id="design-title">New experiment</h2>
  <label class="labelled">
    Task
    <select value={settings.preset} onchange={({ currentTarget }) => settings.choosePreset(currentTarget.value)}>
      <PresetOptions />
    </select>
  </label>
  <div class="row methods" role="group" aria-label="Methods">
    {#each offered as { name, title } (name)}
      <label class="chip">
        <input
          type="checkbox"
          value={name}
          bind:checked={
            () => methods.includes(name),
            (on) => design.edit({ methods: on ? [...methods, name] : methods.filter((other) => other !== name) })
          }
        />{title}
      </label>
    {/each}
  </div>
  <label class="labelled">
    Seeds <input type="text" bind:value={() => design.choices.seeds, (seeds) => design.edit({ seeds })} />
  </label>
  <div class="pair">
    <label class="labelled">
      Budget of each run
      <input
        type="number"
        min="1"
        placeholder={unit === 'iterations' && !hasOwnBudget ? String(settings.usable.iterations) : ''}
        bind:value={() => design.choices.amount, (amount) => design.edit({ amount })}
      />
    </label>
    <label class="labelled">
      Counted in
      <select bind:value={() => unit, (unit) => design.edit({ unit })}>
        <option value="iterations">iterations</option>
        <option value="steps">environment steps</option>
      </select>
    </label>
  </div>
  {#each sweeps as sweep, i (i)}
    <div class="pair sweep">
      <label class="labelled">
        Vary
        <select bind:value={() => sweep.path, (path) => editSweep(i, { path })}>
          {#if !design.paths.includes(sweep.path)}<option>{sweep.path}</option>{/if}
          {#each design.paths as path (path)}<option>{path}</option>{/each}
        </select>
      </label>
      <label class="labelled">
        Over <input
          type="text"
          placeholder="0.5, 0.9"
          bind:value={() => sweep.values, (values) => editSweep(i, { values })}
        />
      </label>
      <button aria-label="Stop varying {sweep.path}" onclick={() => design.edit({ sweeps: sweeps.toSpliced(i, 1) })}>
        ✕
      </button>
    </div>
  {/each}
  <div class="row">
    <button class="small" onclick={addSweep}>Vary a setting</button>
    {#if unreadPlugin && !consent.has(unreadPlugin)}
      <button class="small" onclick={() => consent.ask(unreadPlugin)}>List the settings of {unreadPlugin.name}</button>
    {/if}
  </div>
  {#if !isChat || design.choices.tunes}
    <label class="row">
      <input type="checkbox" bind:checked={() => design.choices.tunes, (tunes) => design.edit({ tunes })} />
      Tune each method’s learning rate first
    </label>
  {/if}
  {#if usesCode}<CodeNotice />{/if}
  {#if ratioNote}<p class="notice">{ratioNote}</p>{/if}
  {#if fault}<p class="alert" role="alert">{fault}</p>{/if}
  <button class="primary" aria-disabled={!runs} onclick={queue}>
    Queue {runs ? counted(runs.length, 'run') : 'the runs'}{trials ? ` and ${trials.length} trials` : ''}
  </button>
  {#if runs}
    {const { config } = $derived(runs[0])}
    <p class="note" data-testid="design">
      {counted(variants, 'method')} × {counted(seeds, 'seed')}{sharesWarmStart ? ', from the same warm start' : ''}.
      Each run gets {config.budget[unitOf(config)].toLocaleString('en')}
      {unitOf(config)}.
      {#if runs.some((run) => run.config.plugin?.loss)}A method has a row with the built-in loss, and one with yours.{/if}
      {#if seeds < 3}Three seeds or more give an interval worth reading.{/if}
      {#if trials}First each method tries {trials.length / variants} learning rates, on a seed of its own.
      {:else if usesCode}The task’s tuning covers the built-in methods, and not your code.{/if}
    </p>
    <p class="note" data-testid="departures">
      The other settings are the task’s own{edits.length > 0 ? `, except: ${edits.join(', ')}` : ''}. Change them under
      <a href="#train">New run</a>.
    </p>
  {/if}
</section>

<style>
  .card {
    gap: 0.65rem;
    overflow-wrap: anywhere;
  }
  .methods {
    gap: 0.3rem;
  }
  .pair {
    display: grid;
    grid-template-columns: minmax(0, 1fr) minmax(0, 1fr);
    align-items: end;
    gap: 0.5rem;
  }
  .sweep {
    grid-template-columns: minmax(0, 3fr) minmax(0, 2fr) auto;
  }
  .labelled > * {
    width: 100%;
    min-width: 0;
    padding-inline: 0.5rem;
  }
</style>
