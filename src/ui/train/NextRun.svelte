<!-- The draft, which only ever makes a new run. -->
<script lang="ts">
  import ActionButton from '../components/ActionButton.svelte';
  import PresetOptions from '../components/PresetOptions.svelte';
  import SettingsForm from '../components/SettingsForm.svelte';
  import { route } from '../state/route.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';

  let open = $state<'Settings' | 'Share'>();
  const { controls, linkMessage } = $derived(settings);
  const canStart = $derived(!runs.active && !settings.checked.fault);

  async function start(command: 'resume' | 'step'): Promise<void> {
    if (await runs.start(command)) route.go('run');
  }
</script>

<section class="card" aria-label="Next run">
  <div class="bar">
    <div class="row">
      <ActionButton label="Train" primary enabled={canStart} act={() => start('resume')} />
      <ActionButton label="Train one iteration" enabled={canStart} act={() => start('step')} />
    </div>
    <p class="note status">
      {#if runs.active}A new run can start once {runs.active.title} has finished or been stopped.{:else if runs.selected}These
        settings make a new run. {runs.selected.title} keeps its own.{/if}
    </p>
    <div class="row choices">
      <label class="labelled" hidden={controls !== undefined}>
        Preset
        <select value={settings.preset} onchange={(event) => settings.choosePreset(event.currentTarget.value)}>
          <PresetOptions />
        </select>
      </label>
      <label class="labelled" hidden={controls && !controls.includes('algorithm')}>
        Algorithm
        <select
          value={settings.draft.algorithm.name}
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
  {#if settings.checked.fault}<p class="alert" role="alert">{settings.checked.fault}</p>{/if}
  {#if linkMessage}<p
      class={linkMessage.isFault ? 'alert' : 'notice'}
      role={linkMessage.isFault ? 'alert' : undefined}
      data-testid="link-message"
    >
      {linkMessage.text}
    </p>{/if}
  {#if controls || open === 'Settings'}<SettingsForm disabled={false} only={controls} />
  {:else if open === 'Share'}
    {#await import('../components/SharePanel.svelte') then { default: SharePanel }}<SharePanel />{/await}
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
