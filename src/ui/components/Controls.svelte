<script lang="ts">
  import { ALGORITHMS } from '../../algorithms/registry.ts';
  import { groupBy } from '../../core/arrays.ts';
  import { presetConfig, PRESETS } from '../../training/presets.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { training } from '../state/training.svelte.ts';
  import RunStatus from './RunStatus.svelte';
  import SettingsForm from './SettingsForm.svelte';

  const PRESETS_BY_ENV = groupBy(Object.keys(PRESETS), (name) => presetConfig(name).env.name);

  let settingsOpen = $state(false);
  const underWay = $derived(training.pace !== undefined);
  const paused = $derived(training.pace === 'pause');
  const activity = $derived(training.current?.activity);
  const fault = $derived(settings.checked.fault ?? training.fault);
</script>

<!-- aria-disabled, because a button that is disabled under the keyboard's focus loses it. -->
{#snippet action(label: string, enabled: boolean, act: () => unknown, primary = false)}
  <button class={{ primary }} aria-disabled={!enabled} onclick={() => enabled && act()}>{label}</button>
{/snippet}

<section class="card" aria-label="Run controls">
  <div class="bar">
    <div class="row">
      {@render action('Train', !underWay && !settings.checked.fault, () => training.go('run'), true)}
      {@render action(paused ? 'Resume' : 'Pause', underWay, () => training.setPace(paused ? 'run' : 'pause'))}
      {@render action('Step', underWay || !settings.checked.fault, () => training.go('step'))}
      {@render action('Stop', underWay, () => training.setPace('stop'))}
    </div>
    <div class="status"><RunStatus /></div>
    <div class="row choices">
      <label class="labelled">
        Preset
        <select
          value={settings.preset}
          disabled={underWay}
          onchange={(event) => settings.choosePreset(event.currentTarget.value)}
        >
          {#each PRESETS_BY_ENV as [env, names] (env)}
            <optgroup label={env}>
              {#each names as name (name)}<option>{name}</option>{/each}
            </optgroup>
          {/each}
        </select>
      </label>
      <label class="labelled">
        Algorithm
        <select
          value={settings.draft.algorithm.name}
          disabled={underWay}
          onchange={(event) => settings.chooseAlgorithm(event.currentTarget.value)}
        >
          {#each ALGORITHMS as { name, title } (name)}<option value={name}>{title}</option>{/each}
        </select>
      </label>
      <button aria-expanded={settingsOpen} onclick={() => (settingsOpen = !settingsOpen)}>Settings</button>
    </div>
  </div>
  {#if activity}<p class="note activity" data-testid="activity">{activity.text}</p>{/if}
  {#if fault}<p class="alert" role="alert">{fault}</p>{/if}
  {#if settingsOpen}<SettingsForm disabled={underWay} />{/if}
</section>

<style>
  .card {
    padding-block: 0.8rem;
  }
  .bar {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 0.8rem 1.75rem;
  }
  /* A chat model's words change every second, and the page must not jump. */
  .activity {
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .status {
    flex: 1 1 16rem;
  }
  .choices {
    align-items: end;
  }
  [aria-expanded='true'] {
    background: var(--sunken);
  }
  @media (max-width: 860px) {
    .row {
      width: 100%;
      flex-wrap: nowrap;
    }
    .row > * {
      flex: auto;
      min-width: 0;
    }
    .row > button {
      padding-inline: 0.6rem;
    }
    select {
      width: 100%;
      min-width: 0;
      padding-inline: 0.2rem;
      font-size: 0.9rem;
    }
    .choices > button {
      flex: none;
    }
  }
</style>
