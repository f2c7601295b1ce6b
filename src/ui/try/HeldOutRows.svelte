<!-- What a run's model replies to its held-out rows, and where it goes wrong. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { percent } from '../../core/format.ts';
  import { identityOf } from '../../envs/questions/set.ts';
  import { environmentNamed } from '../../envs/registry.ts';
  import { isSelfContained } from '../../training/config/roles.ts';
  import {
    attemptOf,
    attemptsCsv,
    confusionsIn,
    successByLabel,
    type Attempt,
  } from '../../training/inspect/mistakes.ts';
  import { heldOutCount } from '../../training/rollout/batches.ts';
  import Scroller from '../components/Scroller.svelte';
  import { fileName, saveFile } from '../save-file.ts';
  import { consent } from '../state/consent.svelte.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import { services } from '../state/services.ts';
  import LabelResults from './LabelResults.svelte';
  import { playedRows } from './questions.svelte.ts';
  import { RunWork } from './run-work.svelte.ts';
  import WorkStatus from './WorkStatus.svelte';

  const { run }: { run: RunRecord } = $props();

  const PAGE = 20;

  const work = new RunWork('playing');
  let onlyMistakes = $state(true);
  /** A label, or one of its confusions. */
  let focus = $state.raw<{ expected: string; reply?: string }>();
  let shownCount = $state(PAGE);

  const { config } = $derived(run);
  const count = $derived(heldOutCount(config));
  const played = $derived(playedRows.get(run.id));
  const attempts = $derived(played?.attempts ?? []);
  const wrong = $derived(attempts.filter(({ success }) => !success));
  const hasLabels = $derived(environmentNamed(config.env.name).rowTexts!(config.env)!.choices.length > 0);
  const isInFocus = (attempt: Attempt): boolean =>
    Object.entries(focus ?? {}).every(
      ([key, text]) => identityOf(attempt[key as 'expected' | 'reply']) === identityOf(text),
    );
  const listed = $derived((onlyMistakes && wrong.length > 0 ? wrong : attempts).filter(isInFocus));

  async function play(): Promise<void> {
    if (!(await consent.askForRun(config))) return;
    const { id, handle } = run;
    const sandbox = consent.sandboxForRun(config);
    await work.start(
      run,
      (given, report) => services().agents.play(handle, { first: 0, end: count }, given, report, sandbox),
      ({ iteration, episodes }) =>
        playedRows.set(id, { iteration, revision: handle.revision, attempts: episodes.map(attemptOf) }),
    );
  }

  function look(at?: typeof focus): void {
    focus = at;
    shownCount = PAGE;
  }

  const isOutdated = $derived(played?.revision !== run.handle.revision);

  // A tiny model is quick, and calls nothing.
  $effect(() => {
    if (isOutdated && !run.isLive && isSelfContained(config, 'play')) untrack(() => void play());
  });
</script>

<section class="card" aria-labelledby="rows-title">
  <div class="row spread">
    <h2 id="rows-title">Held-out rows</h2>
    <div class="row">
      {#if isOutdated && !work.busy}
        <button class="small" onclick={play}>
          {played ? 'Answer them again' : `Answer ${count.toLocaleString('en')} rows`}
        </button>
      {/if}
      {#if played}
        <button
          class="small"
          onclick={() => saveFile(`${fileName(run.title)}-replies.csv`, attemptsCsv(attempts), 'text/csv')}
        >
          Save as CSV
        </button>
      {/if}
    </div>
  </div>
  <WorkStatus {work} />
  {#if played}
    <p data-testid="rows-result">
      It succeeds on {(attempts.length - wrong.length).toLocaleString('en')} of {attempts.length.toLocaleString('en')} rows
      ({percent(1 - wrong.length / attempts.length)}){isOutdated ? `, at iteration ${played.iteration}` : ''}.
    </p>
    {#if hasLabels}<LabelResults labels={successByLabel(attempts)} confusions={confusionsIn(attempts)} {look} />{/if}
    <div class="row">
      {#if wrong.length > 0}<label class="row">
          <input type="checkbox" bind:checked={onlyMistakes} /> Only mistakes
        </label>{/if}
      {#if focus}
        <span>
          Rows of <b>{focus.expected}</b>{#if focus.reply !== undefined}, taken for <b>{focus.reply}</b>{/if}.
        </span>
        <button class="small" onclick={() => look()}>Show every label</button>
      {/if}
    </div>
    <Scroller label="Rows and replies">
      <table class="data">
        <thead><tr><th>Prompt</th><th>Expected</th><th>Reply</th><th>Result</th></tr></thead>
        <tbody>
          {#each listed.slice(0, shownCount) as attempt (attempt)}
            <tr>
              <td>{attempt.prompt}</td><td>{attempt.expected}</td><td>{attempt.reply}</td>
              <td>{attempt.success ? 'Right' : 'Wrong'}</td>
            </tr>
          {:else}
            <tr><td colspan="4">None of these rows is a mistake.</td></tr>
          {/each}
        </tbody>
      </table>
    </Scroller>
    {#if listed.length > shownCount}
      <div>
        <button class="small" onclick={() => (shownCount *= 3)}>
          Show more of the {listed.length.toLocaleString('en')}
        </button>
      </div>
    {/if}
  {/if}
</section>

<style>
  section {
    overflow-wrap: anywhere;
  }
  table {
    min-width: 32rem;
    table-layout: fixed;
  }
  th:first-child {
    width: 42%;
  }
  th:last-child {
    width: 4.5rem;
  }
  .data td {
    vertical-align: top;
    white-space: pre-wrap;
  }
</style>
