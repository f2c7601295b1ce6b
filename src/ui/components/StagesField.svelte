<!-- A curriculum's stages. Their settings are typed as on the command line. -->
<script lang="ts">
  import { readValue, writeChange } from '../../training/config/edits.ts';
  import { MAX_STAGES, type StageSettings } from '../../training/config/stage-settings.ts';

  const { stages, change }: { stages: StageSettings[]; change(stages: StageSettings[]): void } = $props();

  const NEW_STAGE = { steps: 50_000, success: 0, set: {} };

  const edit = (i: number, part: Partial<StageSettings>): void => change(stages.with(i, { ...stages[i], ...part }));

  /** A line that is no setting is kept as it was typed, and the check of the settings names it. */
  function settingsIn(text: string): StageSettings['set'] {
    const lines = text.split('\n').filter((line) => line.trim());
    return Object.fromEntries(
      lines.map((line) => {
        const [path, ...value] = line.split('=');
        return [path.trim(), readValue(value.join('=').trim())];
      }),
    );
  }
</script>

<div class="stages">
  {#each stages as { steps, success, set }, i (i)}
    <div class="stage" role="group" aria-label="Stage {i + 1}">
      <strong>Stage {i + 1}</strong>
      <button class="small" aria-label="Remove stage {i + 1}" onclick={() => change(stages.toSpliced(i, 1))}>
        Remove
      </button>
      <label class="labelled">
        Until steps
        <input type="number" step="1" bind:value={() => steps, (typed) => edit(i, { steps: typed ?? 0 })} />
      </label>
      <label class="labelled">
        Or success, 0 to 1
        <input type="number" step="any" bind:value={() => success, (typed) => edit(i, { success: typed ?? 0 })} />
      </label>
      <textarea
        aria-label="Settings of stage {i + 1}"
        placeholder="One on each line, such as env.maxSteps=16"
        spellcheck="false"
        rows={Math.max(2, Object.keys(set).length)}
        value={Object.entries(set).map(writeChange).join('\n')}
        onchange={({ currentTarget }) => edit(i, { set: settingsIn(currentTarget.value) })}></textarea>
    </div>
  {/each}
  <button class="small" disabled={stages.length >= MAX_STAGES} onclick={() => change([...stages, NEW_STAGE])}>
    Add a stage
  </button>
</div>

<style>
  .stages {
    display: grid;
    grid-column: 1 / -1;
    justify-items: start;
    gap: 0.5rem;
  }
  .stage {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    align-items: center;
    gap: 0.3rem 0.6rem;
    width: 100%;
    padding: 0.5rem;
    border: 1px solid var(--line);
    border-radius: 0.5rem;
  }
  .stage button {
    justify-self: end;
  }
  input,
  textarea {
    width: 100%;
  }
  textarea {
    grid-column: 1 / -1;
  }
</style>
