<script lang="ts">
  import { settings } from '../state/settings.svelte.ts';
  import { training } from '../state/training.svelte.ts';
  import PresetOptions from './PresetOptions.svelte';
  import RunStatus from './RunStatus.svelte';
  import SettingsForm from './SettingsForm.svelte';

  let open = $state<'Settings' | 'Share'>();
  const { controls } = $derived(settings);
  const underWay = $derived(training.pace !== undefined);
  const paused = $derived(training.pace === 'pause');
  const wasInterrupted = $derived(training.current?.ending === 'interrupted');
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
      {@render action('Train', !underWay && !settings.checked.fault, () => training.go('run'), !wasInterrupted)}
      {@render action(
        paused || training.canResume ? 'Resume' : 'Pause',
        underWay || training.canResume,
        () => (underWay ? training.setPace(paused ? 'run' : 'pause') : training.resume()),
        wasInterrupted,
      )}
      {@render action('Step', underWay || !settings.checked.fault, () => training.go('step'))}
      {@render action('Stop', underWay, () => training.setPace('stop'))}
    </div>
    <div class="status"><RunStatus /></div>
    <div class="row choices">
      <label class="labelled" hidden={controls !== undefined}>
        Preset
        <select
          value={settings.preset}
          disabled={underWay}
          onchange={(event) => settings.choosePreset(event.currentTarget.value)}
        >
          <PresetOptions />
        </select>
      </label>
      <label class="labelled" hidden={controls && !controls.includes('algorithm')}>
        Algorithm
        <select
          value={settings.draft.algorithm.name}
          disabled={underWay}
          onchange={(event) => settings.chooseAlgorithm(event.currentTarget.value)}
        >
          {#each settings.algorithms as { name, title } (name)}<option value={name}>{title}</option>{/each}
        </select>
      </label>
      {#if controls}
        <button onclick={() => (settings.controls = undefined)}>Show all controls</button>
      {:else}
        {#each ['Settings', 'Share'] as const as name (name)}
          <button aria-expanded={open === name} onclick={() => (open = open === name ? undefined : name)}>
            {name}
          </button>
        {/each}
      {/if}
    </div>
  </div>
  {#if activity}<p class="note activity" data-testid="activity">{activity.text}</p>{/if}
  {#if fault}<p class="alert" role="alert">{fault}</p>{/if}
  {#if training.notice}<p class="notice" aria-live="polite" data-testid="notice">{training.notice}</p>{/if}
  {#if controls || open === 'Settings'}<SettingsForm disabled={underWay} only={controls} />
  {:else if open === 'Share'}
    {#await import('./SharePanel.svelte') then { default: SharePanel }}<SharePanel />{/await}
  {/if}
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
    .row.choices {
      flex-wrap: wrap;
    }
    .choices > * {
      flex: 1 1 45%;
    }
  }
</style>
