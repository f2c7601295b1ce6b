<!-- For a task of one step: the person writes the prompt. -->
<script lang="ts">
  import { inTrainedForm } from '../../envs/prompt-forms.ts';
  import { environmentNamed } from '../../envs/registry.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import { services } from '../state/services.ts';
  import AnswerPair from './AnswerPair.svelte';
  import { exampleOf, exchanges, MAX_EXCHANGES, unsent } from './questions.svelte.ts';
  import { RunWork } from './run-work.svelte.ts';
  import WorkStatus from './WorkStatus.svelte';

  const { run }: { run: RunRecord } = $props();

  const work = new RunWork('asking');
  let seed = 0;
  const { env } = $derived(run.config);
  const typed = $derived(unsent.current.run === run.id ? unsent.current.text : '');
  const own = $derived(exchanges.current.filter((exchange) => exchange.run === run.id));

  function type(text: string): void {
    unsent.current = { run: run.id, text };
  }

  async function useExample(): Promise<void> {
    const { seen, preface } = await exampleOf(env, seed++);
    type(seen.text.slice(preface.length));
  }

  async function ask(): Promise<void> {
    if (work.busy || !typed.trim()) return;
    const asked = typed;
    const text = inTrainedForm(environmentNamed(env.name).asking?.(env)?.form, asked.trim());
    const { seen, preface } = await exampleOf(env, Math.max(0, seed - 1));
    const situation = { observations: [{ ...seen, text: preface + text }], actions: [], seed: own.length };
    await exchanges.loaded;
    await work.start(
      run,
      (given, report) => services().agents.answer(run.handle, situation, given, report),
      (answers) => {
        exchanges.current = [{ run: run.id, text, answers }, ...exchanges.current].slice(0, MAX_EXCHANGES);
        if (typed === asked) type('');
      },
    );
  }

  function askOnEnter(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    void ask();
  }

  function clear(): void {
    exchanges.current = exchanges.current.filter((exchange) => exchange.run !== run.id);
  }
</script>

<section class="card" aria-labelledby="ask-title">
  <div class="row spread">
    <h2 id="ask-title">Ask it something new</h2>
    <div class="row">
      <button class="small" onclick={useExample}>Use a held-out task</button>
      {#if own.length > 0}<button class="small" onclick={clear}>Clear</button>{/if}
    </div>
  </div>
  <form class="fields" onsubmit={(event) => (event.preventDefault(), ask())}>
    <label class="labelled grows">
      Your question
      <textarea rows="2" required maxlength="20000" bind:value={() => typed, type} onkeydown={askOnEnter}></textarea>
    </label>
    <button class="primary" aria-disabled={work.busy}>Ask</button>
  </form>
  <WorkStatus {work} quiet={run.kind === 'tiny'} />
  <ol aria-label="Answers" aria-live="polite">
    {#each own as exchange (exchange)}
      <li>
        <p>{exchange.text}</p>
        <AnswerPair answers={exchange.answers} />
      </li>
    {/each}
  </ol>
</section>

<style>
  ol,
  li {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 0.4rem;
  }
  ol {
    gap: 1.2rem;
  }
  p {
    font-weight: 600;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
</style>
