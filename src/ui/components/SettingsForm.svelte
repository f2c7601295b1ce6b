<script lang="ts">
  import { SvelteSet } from 'svelte/reactivity';
  import { percent } from '../../core/format.ts';
  import type { DeviceChoice } from '../../kernels/adapter.ts';
  import { valueAt } from '../../training/config/edits.ts';
  import { PLUGIN_SETTING, settings } from '../state/settings.svelte.ts';
  import { draftSections, isMain } from '../train/draft-fields.ts';
  import SettingField from './SettingField.svelte';

  const { only }: { only?: string[] } = $props();

  const DEVICE_FIELD = {
    path: 'device',
    title: 'Device',
    description: 'auto checks a hardware GPU against the CPU, and takes the better for the model.',
    type: 'choice' as const,
    options: ['auto', 'gpu', 'cpu'] satisfies DeviceChoice[],
  };
  const EFFORT_FIELD = {
    path: 'effort',
    title: 'Effort',
    description: 'Less rests between iterations, to keep a laptop cool. The run is the same.',
    type: 'choice' as const,
    options: ['100%', '50%', '25%'],
  };

  let showsAll = $state(false);
  /** A field that is changed or wrong is shown, and does not vanish under the cursor once it is put back. */
  const noticed = new SvelteSet<string>();
  $effect.pre(() => {
    const wrong = settings.checked.faults?.flatMap(({ paths }) => paths) ?? [];
    const changed = only ? [] : settings.edits.map(({ path }) => path);
    const staged = !only && settings.draft.curriculum.length > 0 ? ['curriculum'] : [];
    for (const path of [...wrong, ...changed, ...staged]) noticed.add(path);
  });

  const isShown = (path: string): boolean =>
    noticed.has(path) || (only ? only.includes(path) : showsAll || isMain(path));
  const sections = $derived(
    draftSections()
      .map(({ title, fields }) => ({ title, fields: fields.filter(({ path }) => isShown(path)) }))
      .filter(({ fields }) => fields.length > 0),
  );

  const valueOf = (path: string): unknown =>
    path.startsWith(PLUGIN_SETTING)
      ? settings.pluginValues[path.slice(PLUGIN_SETTING.length)]
      : valueAt(settings.draft, path);
</script>

<div class={['sections', { few: only }]} hidden={sections.length === 0}>
  {#each sections as { title, fields }, i (title)}
    <fieldset>
      <legend>{title}</legend>
      {#each fields as field (field.path)}
        <SettingField
          {field}
          value={valueOf(field.path)}
          fault={settings.faultAt(field.path)}
          change={(value) => settings.set(field.path, value)}
        />
      {/each}
      {#if i === 0 && !only}
        <SettingField
          field={DEVICE_FIELD}
          value={settings.device}
          change={(value) => (settings.device = value as DeviceChoice)}
        />
        <SettingField
          field={EFFORT_FIELD}
          value={percent(settings.effort)}
          change={(value) => (settings.effort = parseInt(String(value)) / 100)}
        />
      {/if}
    </fieldset>
  {/each}
</div>
<div class="row" hidden={only !== undefined}>
  <button class="small" aria-expanded={showsAll} onclick={() => (showsAll = !showsAll)}>
    {showsAll ? 'Show the main settings' : 'Show all settings'}
  </button>
  <button class="small" onclick={() => settings.reset()}>Reset to the preset</button>
</div>

<style>
  .sections {
    columns: 20rem;
    column-gap: 2.5rem;
    padding-top: 1rem;
    border-top: 1px solid var(--line);
  }
  fieldset {
    display: grid;
    gap: 0.6rem;
    min-width: 0;
    margin: 0 0 1.4rem;
    padding: 0;
    border: 0;
    break-inside: avoid;
  }
  .few fieldset {
    margin-bottom: 0.4rem;
  }
  legend {
    margin-bottom: 0.5rem;
    padding: 0;
    color: var(--accent);
    font-weight: 650;
  }
</style>
