<script lang="ts">
  import { signed } from '../../core/format.ts';
  import type { CreditedEpisode } from '../../training/inspect/sample-group.ts';
  import { tint } from '../tint.ts';

  const { group, scale, rewardNames }: { group: CreditedEpisode[]; scale: number; rewardNames?: string[] } = $props();

  /** Of a prompt. Its passages come first, and its question last. */
  const LONGEST = 600;
</script>

<p class="task">{group[0].intro.length > LONGEST ? `…${group[0].intro.slice(-LONGEST)}` : group[0].intro}</p>
<!-- svelte-ignore a11y_no_noninteractive_tabindex (a table that scrolls must be reachable by keyboard) -->
<div tabindex="0" role="group" aria-label="Answers and their rewards">
  <table>
    <thead>
      <tr>
        <th>Answer</th>
        {#each group[0].rewards?.keys() ?? [] as k (k)}
          <th>
            {#if rewardNames}{rewardNames[k]}{:else}R<sub>{k + 1}</sub>{/if}
          </th>
        {/each}
        {#if group[0].advantages}<th>Advantage</th>{/if}
      </tr>
    </thead>
    <tbody>
      {#each group as { steps, rewards = [], advantages, success }, i (i)}
        <tr style:background={tint(advantages?.[0], scale)}>
          <th scope="row">
            {success ? '✓' : '✕'}
            <span>{steps[0].action}</span>
            {#if steps[0].thought}<em>{steps[0].thought}</em>{/if}
          </th>
          {#each rewards as reward, k (k)}<td>{String(Number(reward.toFixed(3))).replace('-', '−')}</td>{/each}
          {#if advantages}<td><b>{signed(advantages[0])}</b></td>{/if}
        </tr>
      {/each}
    </tbody>
  </table>
</div>

<style>
  .task {
    font-weight: 600;
    overflow-wrap: anywhere;
    white-space: pre-line;
  }
  div {
    overflow-x: auto;
  }
  table {
    width: 100%;
    border-spacing: 0 2px;
    font-size: 0.9rem;
  }
  th,
  td {
    padding: 0.35rem 0.6rem;
    text-align: right;
  }
  th:first-child {
    width: 45%;
    text-align: left;
    overflow-wrap: anywhere;
  }
  span,
  em {
    white-space: pre-line;
  }
  em {
    display: block;
    font-size: 0.8rem;
    font-weight: 400;
  }
  thead th {
    color: var(--muted);
    font-weight: 550;
  }
</style>
