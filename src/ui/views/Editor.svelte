<script lang="ts">
  import { untrack } from 'svelte';
  import { groupBy } from '../../core/arrays.ts';
  import { messageOf } from '../../core/errors.ts';
  import { PluginError } from '../../plugins/sandbox.ts';
  import { normalisedCode } from '../../plugins/settings.ts';
  import { STARTERS } from '../../plugins/starters.ts';
  import FileButton from '../components/FileButton.svelte';
  import CodeEditor from '../editor/CodeEditor.svelte';
  import { draft } from '../editor/draft.svelte.ts';
  import { tryPlugin, type Trial } from '../editor/trial.ts';
  import TrialResults from '../editor/TrialResults.svelte';
  import UsePlugin from '../editor/UsePlugin.svelte';
  import { sampleGroups } from '../microscope/sample-groups.svelte.ts';
  import { saveFile } from '../save-file.ts';
  import { route } from '../state/route.svelte.ts';

  const TYPING_MILLISECONDS = 350;
  const BY_KIND = groupBy(Object.entries(STARTERS), ([, { kind }]) => kind);

  const { scope } = sampleGroups;
  const source = $derived({ name: draft.source.name.trim() || 'plugin.ts', code: normalisedCode(draft.source.code) });
  let editor: CodeEditor;
  /** The last that worked stays in view while the code is broken. */
  let trial = $state.raw<Trial>();
  let isTrying = $state(true);
  let problem = $state.raw<{ line?: number; message: string }>();
  let logs = $state.raw<string[]>([]);

  $effect(() => void (route.view === 'editor' && untrack(() => sampleGroups.catchUp())));

  $effect(() => {
    const tried = source;
    const { group, weights } = scope;
    const stopper = new AbortController();
    isTrying = true;
    const timer = setTimeout(async () => {
      const lines: string[] = [];
      const outcome = await tryPlugin(tried, { group, weights }, (line) => lines.push(line), stopper.signal).catch(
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
      scope.own = outcome.credit && { title: tried.name, group, credit: outcome.credit };
    }, TYPING_MILLISECONDS);
    return () => (clearTimeout(timer), stopper.abort());
  });
</script>

<div class="halves">
  <section class="card" aria-label="Editor">
    <div class="fields">
      <label class="labelled">
        Start from
        <select onchange={({ currentTarget }) => (draft.startFrom(currentTarget.value), (currentTarget.value = ''))}>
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
          bind:value={() => draft.source.name, (name) => draft.edit({ name })}
        />
      </label>
      <FileButton label="Open" accept=".ts,.js" take={([file]) => draft.open(file)} />
      <button onclick={() => saveFile(source.name, source.code, 'application/octet-stream')}>Save</button>
    </div>
    <CodeEditor bind:this={editor} code={draft.source.code} change={(code) => draft.edit({ code })} {problem} />
    {#if problem ?? draft.fault}
      <div class="alert row spread">
        <p role="alert">{problem?.message ?? draft.fault}</p>
        {#if problem?.line}<button class="small" onclick={() => editor.showLine(problem!.line!)}>
            Show the line
          </button>{/if}
      </div>
    {/if}
    <div class="row spread">
      <p class="note" data-testid="trial">
        {isTrying ? 'Trying it…' : problem ? 'It does not run yet.' : 'It runs.'} Types are not checked. Escape, then Tab,
        leaves the editor.
      </p>
      {#if draft.replaced}<button class="small" onclick={() => draft.replace(draft.replaced!)}>
          Back to {draft.replaced.name}
        </button>{/if}
    </div>
    {#if logs.length > 0}
      <!-- svelte-ignore a11y_no_noninteractive_tabindex (text that scrolls must be reachable by keyboard) -->
      <pre role="log" aria-label="Console" tabindex="0">{logs.join('\n')}</pre>
    {/if}
  </section>
  <div class="stack">
    <UsePlugin {source} {trial} ready={!isTrying && !problem} />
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
  }
  @media (max-width: 1100px) {
    .halves {
      grid-template-columns: minmax(0, 1fr);
    }
  }
</style>
