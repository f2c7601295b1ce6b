<!-- The draft, which only ever makes a new run. Above a run it is `compact`. -->
<script lang="ts">
  import { tick } from 'svelte';
  import ActionButton from '../components/ActionButton.svelte';
  import PresetOptions from '../components/PresetOptions.svelte';
  import SettingsForm from '../components/SettingsForm.svelte';
  import { runs } from '../state/runs.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import ChosenTask from './ChosenTask.svelte';
  import { descriptionOf, needsOf, sentenceOf } from './gallery.ts';
  import { startDraft } from './start-draft.ts';

  const { compact }: { compact: boolean } = $props();
  const id = $props.id();

  let card: HTMLElement;
  let open = $state<'Settings' | 'Share'>();
  const { controls, linkNote, linkFault, checked } = $derived(settings);
  const canStart = $derived(!runs.active && !checked.fault);
  const description = $derived(
    checked.config ? descriptionOf(checked.config, settings.preset) : sentenceOf(settings.draft.env.name),
  );
  const changes = $derived(settings.edits.length);

  async function start(command: 'resume' | 'step'): Promise<void> {
    if (await startDraft(command)) open = undefined;
  }

  async function toggle(name: typeof open): Promise<void> {
    open = open === name ? undefined : name;
    await tick();
    if (open && card.getBoundingClientRect().bottom > innerHeight) card.scrollIntoView();
  }

  async function showFault(): Promise<void> {
    open = 'Settings';
    await tick();
    const field = card.querySelector<HTMLElement>('.invalid :is(input, select, textarea)');
    field?.focus();
    field?.scrollIntoView({ block: 'center' });
  }
</script>

<section class={['card', { compact }]} aria-label="Next run" bind:this={card}>
  {#if !compact}<ChosenTask {description} />{/if}
  <div class="bar">
    <div class="row">
      <ActionButton label="Train" primary enabled={canStart} act={() => start('resume')} />
      <ActionButton label="Train one iteration" enabled={canStart} act={() => start('step')} />
    </div>
    <p class="note status">
      {#if compact}
        <strong>Next run:</strong>
        <span data-testid="description">{description}</span>
      {/if}
      {needsOf(settings.draft)}
      {#if changes > 0 && !controls}{changes === 1 ? 'One setting differs' : `${changes} settings differ`} from the preset.{/if}
      {#if runs.active}It can start once {runs.active.title} has finished or been stopped.{/if}
    </p>
    <div class="row choices">
      <div class="labelled" hidden={controls !== undefined || !(compact || open === 'Settings')}>
        <label for="{id}-preset">Preset</label>
        <select
          id="{id}-preset"
          value={settings.preset}
          onchange={(event) => settings.choosePreset(event.currentTarget.value)}
        >
          <PresetOptions />
        </select>
      </div>
      <div class="labelled" hidden={controls && !controls.includes('algorithm')}>
        <label for="{id}-algorithm">Algorithm</label>
        <select
          id="{id}-algorithm"
          value={settings.draft.algorithm.name}
          onchange={(event) => settings.chooseAlgorithm(event.currentTarget.value)}
        >
          {#each settings.algorithms as { name, title } (name)}<option value={name}>{title}</option>{/each}
        </select>
      </div>
      {#if controls}
        <button onclick={() => (settings.controls = undefined)}>Show all controls</button>
      {:else}
        {#each ['Settings', 'Share'] as const as name (name)}
          <button aria-expanded={open === name} onclick={() => toggle(name)}>{name}</button>
        {/each}
      {/if}
    </div>
  </div>
  {#if settings.from}
    <div class="notice row spread">
      <p>It starts from the weights of <strong>{settings.from.name}</strong>, as they were last saved.</p>
      <button class="small" onclick={() => (settings.from = undefined)}>Start untrained</button>
    </div>
  {/if}
  {#if checked.faults}
    <div class="alert row spread fault">
      <p role="alert">{checked.fault}</p>
      {#if checked.faults[0].paths.length > 0}<button class="small" onclick={showFault}>Go to the field</button>{/if}
    </div>
  {/if}
  {#if linkFault}<p class="alert" role="alert" data-testid="link-message">{linkFault}</p>
  {:else if linkNote && !compact}<p class="notice" data-testid="link-message">{linkNote}</p>{/if}
  {#if controls || open === 'Settings'}
    {#key controls}<SettingsForm only={controls} />{/key}
  {:else if open === 'Share'}
    {#await import('../components/SharePanel.svelte') then { default: SharePanel }}<SharePanel />{/await}
  {/if}
</section>

<style>
  .card {
    gap: 0.6rem;
    padding-block: 0.9rem;
    scroll-margin-top: 0.5rem;
  }
  .compact {
    padding-block: 0.5rem 0.7rem;
  }
  .bar {
    display: flex;
    flex-wrap: wrap;
    align-items: end;
    gap: 0.6rem 1.25rem;
  }
  .status {
    flex: 1 1 14rem;
    align-content: center;
    min-height: 2.5rem;
    line-height: 1.3;
    overflow-wrap: anywhere;
  }
  .choices {
    align-items: end;
  }
  label {
    color: inherit;
    font-size: inherit;
  }
  select {
    max-width: 15rem;
    text-overflow: ellipsis;
  }
  /* It stays in sight over a long form. */
  .fault {
    position: sticky;
    top: 0.5rem;
    z-index: 1;
  }
  .fault button {
    color: var(--text);
  }
  [aria-expanded='true'] {
    background: var(--sunken);
  }
  @media (max-width: 860px) {
    .bar .row {
      width: 100%;
      flex-wrap: nowrap;
    }
    .bar .row > * {
      flex: auto;
      min-width: 0;
    }
    .row > button {
      padding-inline: 0.6rem;
    }
    .status {
      min-height: 0;
    }
    select {
      width: 100%;
      min-width: 0;
      max-width: none;
      padding-inline: 0.2rem;
      font-size: 0.9rem;
    }
    .bar .choices {
      flex-wrap: wrap;
    }
    .bar .choices > .labelled {
      flex: 1 1 45%;
    }
  }
</style>
