<script lang="ts">
  import { messageOf } from '../../core/errors.ts';
  import { describeDemonstrations, ownTask } from '../../envs/own-task/index.ts';
  import { choicesOf, describeUnknownLabels } from '../../envs/own-task/labels.ts';
  import { tasksOf } from '../../envs/own-task/settings.ts';
  import { chatModelName, chatSettingsFor } from '../../models/chat/settings.ts';
  import { presetConfig } from '../../training/config/presets.ts';
  import { policyKind } from '../../training/config/roles.ts';
  import { checkRows } from '../../training/cost/row-checks.ts';
  import FileButton from '../components/FileButton.svelte';
  import CallEstimate from '../models/CallEstimate.svelte';
  import { files, TABLE_EXTENSIONS } from '../state/files.svelte.ts';
  import { route } from '../state/route.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { startDraft } from '../train/start-draft.ts';
  import { runs } from '../state/runs.svelte.ts';
  import { inFormWords } from './form-words.ts';
  import { rewardFaults } from './reward-faults.svelte.ts';
  import { adoptTask, taskSettings, upload } from './upload.svelte.ts';

  const MODELS = { 'own-task': 'A tiny model, from scratch', 'own-task-smollm': 'SmolLM2-135M, with LoRA (270 MB)' };
  const PRESET_MODEL = presetConfig('own-task-smollm').pretrained.model;

  const env = $derived(taskSettings());
  const isChosen = $derived(settings.draft.env.name === ownTask.name);
  const isTiny = $derived(!isChosen || policyKind(settings.draft) === 'tiny');
  /** One that was chosen under All settings. */
  const otherModel = $derived.by(() => {
    const { draft } = settings;
    if (isTiny) return;
    if (policyKind(draft) === 'chat') return `${chatModelName(chatSettingsFor(draft, 'policy'))}, by its instructions`;
    return draft.pretrained.model === PRESET_MODEL ? undefined : `${draft.pretrained.model}, with LoRA`;
  });
  const labels = $derived(choicesOf(env).length);

  let checked = $state.raw<{ notes?: string[]; fault?: string }>({});

  const waitsFor = $derived(upload.fault ? 'the tasks can be read' : rewardFaults.any && 'the rewards are mended');
  const fault = $derived(waitsFor ? undefined : ((isChosen ? settings.checked.fault : undefined) ?? checked.fault));

  // The trainer checks the rows too. Here a person sees the result before pressing Train.
  $effect(() => {
    if (route.view !== 'task') return;
    const config = isChosen && !waitsFor ? settings.checked.config : undefined;
    let isCurrent = true;
    void (config ? checkRows(config) : Promise.resolve([]))
      .then(
        (notes) => ({ notes }),
        (error: unknown) => ({ fault: messageOf(error) }),
      )
      .then((result) => isCurrent && (checked = result));
    return () => (isCurrent = false);
  });

  function chooseModel(preset: string): void {
    adoptTask();
    const kept = settings.draft.env;
    settings.choosePreset(preset);
    settings.set('env', kept);
    settings.makeRoom();
  }

  async function train(): Promise<void> {
    await settings.loaded;
    adoptTask();
    settings.makeRoom();
    await startDraft();
  }
</script>

<section class="card" aria-labelledby="launch-title">
  <h2 id="launch-title">4. Train</h2>
  <label class="labelled">
    Model
    <select
      value={isTiny ? 'own-task' : otherModel ? 'other' : 'own-task-smollm'}
      onchange={({ currentTarget }) => chooseModel(currentTarget.value)}
    >
      {#each Object.entries(MODELS) as [preset, title] (preset)}<option value={preset}>{title}</option>{/each}
      {#if otherModel}<option value="other">{otherModel}</option>{/if}
    </select>
  </label>
  {#if !isTiny}
    <label class="labelled">
      Instructions, before each prompt
      <input
        type="text"
        value={env.instructions}
        onchange={({ currentTarget }) => settings.set('env.instructions', currentTarget.value)}
      />
    </label>
  {/if}
  {#if !upload.fault}<p class="note">
      {labels ? `It chooses among the ${labels} labels.` : 'It writes its replies.'}
      {describeUnknownLabels(env, tasksOf(env).heldOut)}
      {inFormWords(checked.notes?.join(' ') ?? '')}
      {#if isTiny && !labels}A tiny model knows no language, so it learns only to copy words and to follow simple rules.{/if}
    </p>{/if}
  <div class="row">
    <FileButton
      small
      label="Add demonstrations"
      accept={TABLE_EXTENSIONS.join()}
      take={([file]) => (adoptTask(), files.load('demonstrations', [file]))}
    />
    {#if env.demonstrations}<button class="small" onclick={() => settings.setFile('demonstrations')}>
        Remove them
      </button>{/if}
  </div>
  <p class="note">
    {(upload.fault ? env.demonstrations?.source : describeDemonstrations(env)) ??
      'Conversations, as chat messages or as prompts with replies, for the warm start. Without any, it imitates the training rows’ answers.'}
  </p>
  {#each [files.faults.demonstrations, fault].flatMap((some) => some ?? []) as message, i (i)}<p
      class="alert"
      role="alert"
    >
      {inFormWords(message)}
    </p>{/each}
  {#if isChosen && settings.checked.config && !waitsFor && route.view === 'task'}<CallEstimate
      config={settings.checked.config}
    />{/if}
  <div class="row">
    <button class="primary" disabled={Boolean(waitsFor || fault || runs.active)} onclick={train}> Train on it </button>
    <a class="note" href="#train" onclick={adoptTask}>All settings</a>
  </div>
  {#if waitsFor}<p class="note">Training can start once {waitsFor}.</p>{/if}
</section>

<style>
  select {
    width: 100%;
  }
  p {
    overflow-wrap: anywhere;
  }
  a {
    color: var(--accent);
  }
</style>
