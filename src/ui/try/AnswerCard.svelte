<script lang="ts">
  import type { Answer } from '../../training/agent.ts';

  interface Props {
    title: string;
    answer: Answer;
    /** Makes each choice a button. */
    choose?(action: string): void;
  }
  const { title, answer, choose }: Props = $props();

  const { action, thought, prompt, choices } = $derived(answer);

  function share(probability: number): string {
    if (probability < 0.0005) return '<0.1%';
    return probability >= 0.9995 && choices!.length > 1 ? '>99.9%' : `${(100 * probability).toFixed(1)}%`;
  }
</script>

<div class="answer" role="group" aria-label={title}>
  <h3>{title}</h3>
  {#if thought}<p class="note">{thought}</p>{/if}
  {#if action}<p class="reply" data-testid="reply">{action}</p>{:else}<p class="note">It wrote nothing.</p>{/if}
  {#if choices}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (a list that scrolls must be reachable by keyboard) -->
    <ul aria-label="Probabilities" tabindex="0">
      {#each choices as choice, i (i)}
        <li>
          {#if choose}<button class="small" onclick={() => choose(choice.action)}>{choice.action}</button>
          {:else}<span>{choice.action}</span>{/if}
          <span class="track"><span class="fill" style:width="{100 * choice.probability}%"></span></span>
          <b>{share(choice.probability)}</b>
        </li>
      {/each}
    </ul>
  {/if}
  {#if prompt?.includes('<unk>')}
    <p class="note">It never met some of these words in training, and read each as <code>&lt;unk&gt;</code>.</p>
  {/if}
  {#if prompt}
    <details>
      <summary class="note">The exact prompt</summary>
      <pre>{prompt}</pre>
    </details>
  {/if}
</div>

<style>
  .answer {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 0.4rem;
    padding: 0.7rem 0.9rem;
    border-radius: 0.7rem;
    background: var(--sunken);
    overflow-wrap: anywhere;
  }
  h3 {
    color: var(--muted);
  }
  .reply {
    font-size: 1.15rem;
    font-weight: 650;
    white-space: pre-wrap;
  }
  ul {
    display: grid;
    grid-template-columns: fit-content(55%) minmax(2rem, 1fr) auto;
    gap: 0.25rem 0.6rem;
    max-height: 13rem;
    overflow-y: auto;
    font-size: 0.88rem;
  }
  li {
    display: grid;
    grid-column: 1 / -1;
    grid-template-columns: subgrid;
    align-items: center;
  }
  button {
    text-align: left;
  }
  .track {
    height: 0.55rem;
    border-radius: 1rem;
    background: var(--card);
  }
  .fill {
    display: block;
    height: 100%;
    border-radius: inherit;
    background: var(--accent);
  }
  b {
    font-weight: 600;
    text-align: right;
    white-space: nowrap;
  }
  summary {
    cursor: pointer;
  }
  pre {
    margin: 0.3rem 0 0;
    font-size: 0.78rem;
    white-space: pre-wrap;
  }
</style>
