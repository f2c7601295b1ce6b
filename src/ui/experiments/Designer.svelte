<script lang="ts">
  import { groupBy } from '../../core/arrays.ts';
  import { policyKind } from '../../training/config/roles.ts';
  import PresetOptions from '../components/PresetOptions.svelte';
  import { settings } from '../state/settings.svelte.ts';
  import { design } from './design.svelte.ts';
  import { experiments } from './experiments.svelte.ts';

  const { runs, fault } = $derived(design.plan);
  const [variants, seeds] = $derived([
    groupBy(runs ?? [], ({ label }) => label).size,
    groupBy(runs ?? [], ({ config }) => config.seed).size,
  ]);
  const isChat = $derived(policyKind(settings.draft) === 'chat');
  const offered = $derived(
    settings.algorithms.filter(({ name, kind }) => (kind === 'prompts') === isChat || design.methods.includes(name)),
  );
  const edits = $derived(settings.summary.slice(settings.preset.length + 2));
  const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
</script>

<section class="card" aria-labelledby="design-title">
  <h2 id="design-title">New experiment</h2>
  <label class="labelled">
    Task
    <select value={settings.preset} onchange={({ currentTarget }) => settings.choosePreset(currentTarget.value)}>
      <PresetOptions />
    </select>
  </label>
  <p class="note">The other settings are the <a href="#train">dashboard’s</a>{edits ? `: ${edits}` : ''}.</p>
  <div class="row methods" role="group" aria-label="Methods">
    {#each offered as { name, title } (name)}
      <label class="chip">
        <input
          type="checkbox"
          value={name}
          bind:checked={
            () => design.methods.includes(name),
            (on) => (design.methods = on ? [...design.methods, name] : design.methods.filter((other) => other !== name))
          }
        />{title}
      </label>
    {/each}
  </div>
  <label class="labelled">Seeds <input type="text" bind:value={design.seeds} /></label>
  <div class="pair">
    <label class="labelled">
      Budget of each run
      <input
        type="number"
        min="1"
        placeholder={design.unit === 'iterations' ? String(settings.usable.iterations) : ''}
        bind:value={design.amount}
      />
    </label>
    <label class="labelled">
      Counted in
      <select bind:value={design.unit}>
        <option value="iterations">iterations</option>
        <option value="steps">environment steps</option>
      </select>
    </label>
  </div>
  {#each design.sweeps as sweep, i (i)}
    <div class="pair sweep">
      <label class="labelled">
        Vary
        <select bind:value={sweep.path}>
          {#each design.paths as path (path)}<option>{path}</option>{/each}
        </select>
      </label>
      <label class="labelled">Over <input type="text" placeholder="0.5, 0.9" bind:value={sweep.values} /></label>
      <button aria-label="Stop varying {sweep.path}" onclick={() => design.sweeps.splice(i, 1)}>✕</button>
    </div>
  {/each}
  <div>
    <button class="small" onclick={() => design.sweeps.push({ path: design.paths[0], values: '' })}>
      Vary a setting
    </button>
  </div>
  {#if fault}<p class="alert" role="alert">{fault}</p>{/if}
  <button class="primary" aria-disabled={!runs} onclick={() => runs && experiments.add(runs)}>
    Queue {runs ? counted(runs.length, 'run') : 'the runs'}
  </button>
  {#if runs}
    <p class="note">
      {counted(variants, 'method')} × {counted(seeds, 'seed')}, from the same warm start and at an equal budget.
      {#if seeds < 3}Three seeds or more give an interval worth reading.{/if}
      {#if settings.ownCode}The task’s tuning covers the built-in methods, and not your code.{/if}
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
