<script lang="ts">
  import { readAction } from '../../envs/tau-bench/calls.ts';
  import { STOP } from '../../envs/tau-bench/customer.ts';
  import type { PictureProps } from '../picture-props.ts';

  const { intro, steps }: PictureProps = $props();

  const lines = $derived([
    { who: 'customer', text: intro },
    ...steps.flatMap(({ action, observation }) => {
      const read = readAction(action);
      if ('message' in read) {
        return [
          { who: 'agent', text: read.message },
          { who: 'customer', text: observation.replace(STOP, '(leaves)') },
        ];
      }
      const fault = /^(Error|Unknown action)\b.*/.exec(observation)?.[0];
      const status = /^\{"(?:order|reservation)_id".*"status": "([^"]*)"/.exec(observation)?.[1];
      const result = fault ?? status;
      return {
        who: fault ? 'tool fault' : 'tool',
        text: `${'name' in read ? read.name : 'A call'}${result ? ` → ${result}` : ''}`,
      };
    }),
  ]);

  let list: HTMLOListElement;
  $effect(() => void (lines && (list.scrollTop = list.scrollHeight)));
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (a list that scrolls must be reachable by keyboard) -->
<ol bind:this={list} aria-label="The conversation" tabindex="0">
  {#each lines as { who, text }, i (i)}
    <li class={who}><span class="visually-hidden">{who}: </span>{text}</li>
  {/each}
</ol>

<style>
  ol {
    position: relative;
    display: flex;
    flex-direction: column;
    gap: 0.3rem;
    height: 15.5rem;
    padding: 0.7rem;
    overflow-y: auto;
    border-radius: 0.6rem;
    background: var(--sunken);
    font-size: 0.85rem;
  }
  li {
    align-self: end;
    max-width: 85%;
    padding: 0.3rem 0.7rem;
    overflow-wrap: anywhere;
    white-space: pre-line;
  }
  .customer {
    align-self: start;
    border-radius: 0.8rem 0.8rem 0.8rem 0.2rem;
    background: var(--card);
  }
  .agent {
    border-radius: 0.8rem 0.8rem 0.2rem;
    background: var(--accent);
    color: var(--on-accent);
  }
  .tool {
    padding: 0 0.2rem;
    color: var(--muted);
    font-family: var(--mono);
    font-size: 0.75rem;
  }
  .fault {
    color: var(--danger);
  }
</style>
