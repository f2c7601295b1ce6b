<script lang="ts">
  import type { Prediction, Step } from '../../core/episode.ts';
  import { signed } from '../../core/format.ts';
  import { tint } from '../tint.ts';

  interface Props {
    steps: Pick<Step, 'agent' | 'action' | 'thought' | 'observation' | 'milestone'>[];
    /** In a team, a step shows what its agent read before it, since the reply goes to another. */
    team?: string[];
    intro?: string;
    advantages?: number[];
    predictions?: (Prediction | undefined)[];
    /** The advantage that gets the strongest colour. */
    scale?: number;
    /** How many steps have been taken in the picture beside the list. */
    at: number;
    select?: (at: number) => void;
  }
  const { steps, team, intro, advantages, predictions, scale, at, select }: Props = $props();

  /** A shop's page or a tool's result would fill the list, and the picture shows it better. */
  const LONG = 250;

  let list: HTMLOListElement;

  // scrollIntoView would move the whole page too.
  $effect(() => {
    const item = list.children[at - 1] as HTMLElement | undefined;
    if (!item) list.scrollTop = 0;
    else {
      list.scrollTop = Math.min(
        item.offsetTop,
        Math.max(list.scrollTop, item.offsetTop + item.offsetHeight - list.clientHeight),
      );
    }
  });
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (a list that scrolls must be reachable by keyboard) -->
<ol class={{ steady: select }} bind:this={list} aria-label="Steps" tabindex="0">
  {#each steps as { agent = 0, action, thought, observation, milestone }, t (t)}
    <!-- svelte-ignore a11y_click_events_have_key_events, a11y_no_noninteractive_element_interactions (the slider does the same by keyboard) -->
    <li
      class={{ current: select && t === at - 1, selectable: select }}
      style:background={tint(advantages?.[t], scale)}
      onclick={() => select?.(t + 1)}
    >
      <span class="number">{t + 1}</span>
      <span>
        {#if team}<span class="reply">{t ? steps[t - 1].observation : intro}</span>{/if}
        {#if thought}<em class="reply">{thought}</em>{/if}
        <strong>{team ? `${team[agent]}: ` : ''}{action}</strong>
        {#if milestone}<mark>★ {milestone}</mark>{/if}
        {#if !team || t === steps.length - 1}<span class={['reply', { long: select && observation.length > LONG }]}>
            {observation.startsWith(`${action} `) ? observation.slice(action.length + 1) : observation}
          </span>{/if}
        {#if predictions?.[t]}
          {const { predicted, real } = $derived(predictions[t])}
          <span class="reply prediction">
            <span>{predicted === real ? '✓' : '✕'} Predicted: <code>{predicted || '(nothing)'}</code></span>
            <span>Real: <code>{real}</code></span>
          </span>
        {/if}
      </span>
      {#if advantages}<b>{signed(advantages[t])}</b>{/if}
    </li>
  {/each}
</ol>

<style>
  ol {
    position: relative;
    display: grid;
    align-content: start;
    gap: 2px;
    max-height: 32rem;
    overflow-y: auto;
    border-radius: 0.5rem;
  }
  /* Episodes of any length take turns here, and the page must not jump. */
  .steady {
    height: 16.5rem;
  }
  li {
    display: grid;
    grid-template-columns: 1.3rem minmax(0, 1fr) auto;
    gap: 0.5rem;
    align-items: baseline;
    padding: 0.3rem 0.6rem;
    border-radius: 0.35rem;
    font-size: 0.9rem;
    overflow-wrap: anywhere;
  }
  .selectable {
    cursor: pointer;
  }
  .current {
    box-shadow: inset 0 0 0 2px var(--text);
  }
  .number {
    font-size: 0.78rem;
    text-align: right;
  }
  strong,
  b {
    font-weight: 620;
  }
  .reply {
    display: block;
    font-size: 0.8rem;
    line-height: 1.3;
    white-space: pre-line;
  }
  .long {
    display: -webkit-box;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 2;
    line-clamp: 2;
    overflow: hidden;
  }
  .prediction {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: 0.5rem;
    margin-top: 0.2rem;
    padding: 0.15rem 0.4rem;
    border-radius: 0.3rem;
    background: color-mix(in srgb, var(--card) 70%, transparent);
  }
  mark {
    margin-left: 0.3rem;
    padding: 0.05rem 0.45rem;
    border-radius: 1rem;
    background: var(--gold-wash);
    color: var(--gold);
    font-size: 0.75rem;
    font-weight: 650;
    display: inline-block;
  }
</style>
