<script lang="ts">
  import { percent } from '../../core/format.ts';
  import type { DeviceChoice } from '../../kernels/adapter.ts';
  import { valueAt } from '../../training/config/edits.ts';
  import { settingsSections } from '../../training/config/settings-fields.ts';
  import { settings } from '../state/settings.svelte.ts';
  import SettingField from './SettingField.svelte';

  const { disabled, only }: { disabled: boolean; only?: string[] } = $props();

  const DEVICE_FIELD = {
    path: 'device',
    title: 'Device',
    description: 'auto prefers a hardware GPU, then the CPU.',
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

  const sections = $derived(
    settingsSections(settings.draft)
      .map(({ title, fields }) => ({ title, fields: fields.filter(({ path }) => only?.includes(path) ?? true) }))
      .filter(({ fields }) => fields.length > 0),
  );
</script>

<div class={['sections', { few: only }]} hidden={sections.length === 0}>
  {#each sections as { title, fields }, i (title)}
    <fieldset {disabled}>
      <legend>{title}</legend>
      {#each fields as field (field.path)}
        <SettingField
          {field}
          value={valueAt(settings.draft, field.path)}
          invalid={settings.checked.fault?.includes(` at ${field.path}:`)}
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
  <button class="small" {disabled} onclick={() => settings.reset()}>Reset to the preset</button>
  {#if disabled}<span class="note">Settings can be changed between runs.</span>{/if}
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
