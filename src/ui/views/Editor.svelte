<script lang="ts">
  import { untrack } from 'svelte';
  import { groupBy } from '../../core/arrays.ts';
  import { messageOf } from '../../core/errors.ts';
  import { PluginError } from '../../plugins/sandbox.ts';
  import { STARTERS } from '../../plugins/starters.ts';
  import DeleteButton from '../components/DeleteButton.svelte';
  import FileButton from '../components/FileButton.svelte';
  import { followEdit } from '../editor/adoption.ts';
  import { codeFiles, tidied } from '../editor/code-files.svelte.ts';
  import CodeEditor from '../editor/CodeEditor.svelte';
  import { draft } from '../editor/draft.svelte.ts';
  import { tryPlugin, type Trial } from '../editor/trial.ts';
  import TrialResults from '../editor/TrialResults.svelte';
  import type { TypeFault } from '../editor/type-checker.ts';
  import { typeFaults } from '../editor/type-help.ts';
  import UsePlugin from '../editor/UsePlugin.svelte';
  import { sampleGroups } from '../microscope/sample-groups.svelte.ts';
  import { saveFile } from '../save-file.ts';
  import { route } from '../state/route.svelte.ts';

  const TYPING_MILLISECONDS = 350;
  const MAX_TYPE_FAULTS = 5;
  const BY_KIND = groupBy(Object.entries(STARTERS), ([, { kind }]) => kind);

  const { scope } = sampleGroups;
  const id = $derived(draft.file.id);
  const { name, code } = $derived(tidied(draft.file));
  /** Made from its parts, so that a change to another file does not start a trial. */
  const source = $derived({ id, name, code });
  const isKept = $derived(codeFiles.all.some((file) => file.id === id));
  let editor = $state<CodeEditor>();
  /** The last that worked stays in view while the code is broken. */
  let trial = $state.raw<Trial>();
  let isTrying = $state(true);
  let problem = $state.raw<{ line?: number; message: string }>();
  let logs = $state.raw<string[]>([]);
  /** The checker is a large download, so it waits for the first edit. */
  let checksTypes = $state(false);
  let checked = $state.raw<{ code: string; faults: TypeFault[] }>();
  const faults = $derived(checked?.code === draft.file.code ? checked.faults : undefined);

  $effect(() => void (route.view === 'editor' && untrack(() => sampleGroups.catchUp())));

  $effect(() => {
    const tried = source;
    const { group } = scope;
    const stopper = new AbortController();
    isTrying = true;
    const timer = setTimeout(async () => {
      const lines: string[] = [];
      const outcome = await tryPlugin(tried, scope, (line) => lines.push(line), stopper.signal).catch(
        (error: unknown) => ({ error }),
      );
      if (stopper.signal.aborted) return;
      isTrying = false;
      logs = lines.slice(0, 50);
      problem = undefined;
      if ('error' in outcome) {
        const { error } = outcome;
        problem = { message: messageOf(error), line: error instanceof PluginError ? error.line : undefined };
        return;
      }
      trial = outcome;
      followEdit(tried, outcome);
      scope.own = outcome.credit && { title: tried.name, group, credit: outcome.credit };
      scope.ownLoss = outcome.loss;
    }, TYPING_MILLISECONDS);
    return () => (clearTimeout(timer), stopper.abort());
  });

  $effect(() => {
    if (!checksTypes) return;
    const typed = draft.file.code;
    const check = async (): Promise<unknown> => (checked = { code: typed, faults: await typeFaults(typed) });
    const timer = setTimeout(check, TYPING_MILLISECONDS);
    return () => clearTimeout(timer);
  });

  function edit(typed: string): void {
    checksTypes = true;
    draft.edit({ code: typed });
  }

  function startFrom(select: HTMLSelectElement): void {
    draft.startFrom(select.value);
    select.value = '';
  }
</script>

<div class="halves">
  <section class="card" aria-label="Editor">
    <div class="fields">
      <label class="labelled">
        Start from
        <select onchange={({ currentTarget }) => startFrom(currentTarget)}>
          <option value="" hidden>Choose…</option>
          {#each BY_KIND as [kind, starters] (kind)}
            <optgroup label={kind}>
              {#each starters as [name, { title }] (name)}<option value={name}>{title}</option>{/each}
            </optgroup>
          {/each}
        </select>
      </label>
      <label class="labelled grows name">
        File name
        <input
          type="text"
          maxlength="100"
          spellcheck="false"
          bind:value={() => draft.file.name, (name) => draft.edit({ name })}
        />
      </label>
      <FileButton label="Open" accept=".ts,.js" take={([file]) => draft.open(file)} />
      <button onclick={() => saveFile(source.name, source.code, 'application/octet-stream')}>Save</button>
      {#if isKept}<DeleteButton what={name} act={() => draft.delete()} />{/if}
    </div>
    {#if codeFiles.all.length > (isKept ? 1 : 0)}
      <div class="row files" role="group" aria-label="Your files">
        <span class="note">Your files</span>
        {#each codeFiles.all as file (file.id)}
          <button class="small" aria-pressed={file.id === id} onclick={() => codeFiles.show(file)}>
            {tidied(file).name}
          </button>
        {/each}
      </div>
    {/if}
    <!-- Each file has an undo history of its own, or undoing would write one file's code over another's. -->
    {#key id}
      <CodeEditor bind:this={editor} code={draft.file.code} change={edit} {problem} typeFaults={faults ?? []} />
    {/key}
    {#if problem}
      <div class="alert row spread">
        <p role="alert">{problem.message}</p>
        {#if problem?.line}<button class="small" onclick={() => editor!.showLine(problem!.line!)}>
            Show the line
          </button>{/if}
      </div>
    {/if}
    {#if faults?.length}
      <ul class="notice" aria-label="Type errors">
        {#each faults.slice(0, MAX_TYPE_FAULTS) as { line, message }, i (i)}<li>Line {line}: {message}</li>{/each}
      </ul>
    {/if}
    <p class="note" data-testid="trial">
      {isTrying ? 'Trying it…' : problem ? 'It does not run yet.' : 'It runs.'}
      {#if faults?.length === 0 && !problem}Its types check.{/if} This browser keeps every file that you edit. Escape, then
      Tab, leaves the editor.
    </p>
    {#if logs.length > 0}
      <!-- svelte-ignore a11y_no_noninteractive_tabindex (text that scrolls must be reachable by keyboard) -->
      <pre role="log" aria-label="Console" tabindex="0">{logs.join('\n')}</pre>
    {/if}
  </section>
  <div class="stack">
    <UsePlugin file={{ ...draft.file, ...source }} {trial} state={isTrying ? 'trying' : problem ? 'broken' : 'ready'} />
    {#if trial}<TrialResults {trial} />{/if}
  </div>
</div>

<style>
  .halves {
    display: grid;
    grid-template-columns: minmax(0, 3fr) minmax(0, 2fr);
    gap: var(--gap);
    align-items: start;
  }
  .fields > .name {
    flex-basis: 9rem;
  }
  .fields > :global(button) {
    min-height: 2.5rem;
    font-size: inherit;
  }
  ul {
    overflow-wrap: anywhere;
  }
  .files {
    gap: 0.35rem;
    overflow-wrap: anywhere;
  }
  [aria-pressed='true'] {
    border-color: var(--accent);
    color: var(--accent);
  }
  .alert p {
    flex: 1 1 14rem;
  }
  .alert button {
    color: var(--text);
  }
  pre {
    max-height: 10rem;
    margin: 0;
    padding: 0.5rem 0.7rem;
    overflow: auto;
    border-radius: 0.5rem;
    background: var(--sunken);
    font-family: var(--mono);
    font-size: 0.8rem;
    white-space: pre-wrap;
  }
  @media (max-width: 1100px) {
    .halves {
      grid-template-columns: minmax(0, 1fr);
    }
  }
</style>
