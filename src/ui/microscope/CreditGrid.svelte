<!-- A group under one estimator: an episode is a row, and a step a cell. -->
<script lang="ts">
  import { repeatedMoves, signOf } from '../../algorithms/credit/diagnostics.ts';
  import type { Cell } from '../../algorithms/credit/estimator.ts';
  import { signed } from '../../core/format.ts';
  import { tint } from '../tint.ts';
  import type { Scope } from './scope.svelte.ts';
  import type { Panel } from './telling-step.ts';

  const { scope, panel }: { scope: Scope; panel: Panel } = $props();

  /** In pixels: narrower cells have no room for a number. */
  const ROOMY = 31;

  let rows: HTMLDivElement;
  let board: HTMLDivElement;
  let width = $state(0);
  /** The state under the pointer. */
  let hovered = $state<string>();

  const { group, cell } = $derived(scope);
  const { advantages } = $derived(panel);
  const columns = $derived(Math.max(...group.map(({ steps }) => steps.length)));
  const isRoomy = $derived(width / columns >= ROOMY);
  const scale = $derived(Math.max(...advantages.flat().map(Math.abs)));
  const keyOf = ({ i, t }: Cell): string => `${i} ${t}`;
  /** Steps whose actions a file leaves out are not known to be the same move. */
  const conflicts = $derived(
    new Set(
      repeatedMoves(group, advantages)
        .conflicts.flat()
        .filter(({ i, t }) => group[i].steps[t].action)
        .map(keyOf),
    ),
  );
  const pool = $derived(
    new Set(
      cell &&
        panel
          .explain(cell)
          .workings.flatMap((working) => working.pool ?? [])
          .map(keyOf),
    ),
  );
  const hasMilestones = $derived(group.some(({ steps }) => steps.some(({ milestone }) => milestone)));
  const punished = $derived(
    group.flatMap(({ steps }, i) => steps.filter(({ milestone }, t) => milestone && signOf(advantages[i][t]) < 0))
      .length,
  );
  const link = $derived.by(() => {
    const state = hovered ?? (cell && group[cell.i].steps[cell.t].stateKey);
    return group.flatMap(({ steps }, i) =>
      steps.flatMap(({ stateKey }, t) => (stateKey === state ? `${t + 0.2},${i + 0.2}` : [])),
    );
  });

  // A large group scrolls, and every grid keeps the chosen step in sight without moving the page.
  $effect(() => {
    const chosen = cell && width > 0 && board.querySelector(`[data-cell="${keyOf(cell)}"]`);
    if (!chosen) return;
    const [inner, outer] = [chosen, rows].map((element) => element.getBoundingClientRect());
    if (inner.top < outer.top || inner.bottom > outer.bottom) {
      rows.scrollTop += inner.top - outer.top - outer.height / 2;
    }
    if (inner.left < outer.left || inner.right > outer.right) {
      rows.scrollLeft += inner.left - outer.left - outer.width / 2;
    }
  });

  /** Two digits, as +.42 or −3.1, and one for the likes of 3e-4. */
  function short(value: number): string {
    const size = Math.abs(value);
    const fixed = size.toFixed(size < 0.995 ? 2 : size < 9.95 ? 1 : 0).replace(/^0/, '');
    const digits = size < 0.00995 ? size.toExponential(0) : fixed;
    return signOf(value) === 0 ? '0' : `${value < 0 ? '−' : '+'}${digits}`;
  }

  function label({ i, t }: Cell): string {
    const { action, milestone } = group[i].steps[t];
    const marks = [milestone ? ', milestone' : '', conflicts.has(keyOf({ i, t })) ? ', contradictory' : ''];
    return `Episode ${i + 1}, step ${t + 1}, ${action}: ${signed(advantages[i][t])}${marks.join('')}`;
  }

  function move(event: KeyboardEvent, { i, t }: Cell): void {
    const [down, right] =
      { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
    const row = group[i + down];
    if (!row) return;
    event.preventDefault();
    scope.cell = { i: i + down, t: Math.max(0, Math.min(row.steps.length - 1, t + right)) };
    board.querySelector<HTMLElement>(`[data-cell="${keyOf(scope.cell)}"]`)!.focus();
  }
</script>

<div class="panel" role="group" aria-label={panel.title} style:--columns={columns}>
  <h3>
    {panel.title}
    {#if scope.isAsTrained(panel)}<span class="tag">what the run learned from</span>{/if}
  </h3>
  <p class="note">
    {#if signOf(scale) === 0}Every advantage is 0: nothing to learn
    {:else}{conflicts.size} contradictory{hasMilestones ? ` · ${punished} ★ pushed down` : ''}{/if}
  </p>
  <div class={['rows', { tight: !isRoomy }]} bind:this={rows}>
    <div class="heads" aria-hidden="true">
      {#each group as { success, steps }, i (i)}
        <span class={{ won: success }}>
          {success ? '✓' : '✕'}
          {i + 1}{columns === 1 && steps[0].action ? `. ${steps[0].action}` : ''}
        </span>
      {/each}
    </div>
    <div class="board" bind:this={board} bind:clientWidth={width}>
      {#each group as { steps }, i (i)}
        {#each steps as { milestone, stateKey }, t (t)}
          {const key = keyOf({ i, t })}
          <button
            class={{ conflict: conflicts.has(key), pooled: pool.has(key) }}
            style:grid-area="{i + 1} / {t + 1}"
            style:background-color={tint(signOf(advantages[i][t]) && advantages[i][t], scale)}
            data-cell={key}
            data-marks={milestone ? '★' : undefined}
            data-value={isRoomy ? short(advantages[i][t]) : undefined}
            tabindex={key === keyOf(cell ?? { i: 0, t: 0 }) ? 0 : -1}
            aria-label={label({ i, t })}
            aria-pressed={cell?.i === i && cell.t === t}
            title={steps[t].action}
            onclick={() => (scope.cell = { i, t })}
            onkeydown={(event) => move(event, { i, t })}
            onpointerenter={() => (hovered = stateKey)}
            onpointerleave={() => (hovered = undefined)}
          ></button>
        {/each}
      {/each}
      {#if link.length > 1 && columns > 1}
        <svg viewBox="0 0 {columns} {group.length}" preserveAspectRatio="none" aria-hidden="true">
          {#if hovered !== undefined}<polyline points={link.join(' ')} />{/if}
          <path d={link.map((point) => `M${point}h0`).join('')} />
        </svg>
      {/if}
    </div>
  </div>
</div>

<style>
  .panel {
    flex: 1 1 clamp(15rem, var(--columns) * 2.15rem + 2.5rem, 36rem);
    min-width: 0;
    max-width: clamp(22rem, var(--columns) * 3.2rem + 2.5rem, max(44rem, var(--columns) * 1.4rem));
  }
  h3 {
    font-size: 1rem;
    overflow-wrap: anywhere;
  }
  .rows {
    display: flex;
    align-items: start;
    gap: 0.3rem;
    margin-top: 0.3rem;
    max-height: min(38rem, 60vh);
    padding: 3px;
    overflow: auto;
  }
  .heads,
  .board {
    display: grid;
    grid-auto-rows: 2rem;
  }
  .tight > * {
    grid-auto-rows: 1.7rem;
  }
  .heads {
    flex: none;
    align-items: center;
    max-width: 11rem;
    color: var(--muted);
    font-size: 0.8rem;
  }
  .heads span {
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .won {
    color: var(--text);
    font-weight: 700;
  }
  .board {
    position: relative;
    flex: 1 0 calc(var(--columns) * 1.15rem);
    grid-template-columns: repeat(var(--columns), minmax(0, 1fr));
  }
  button {
    display: grid;
    align-content: center;
    min-height: 0;
    margin: 1px;
    padding: 0;
    overflow: hidden;
    border: 0;
    border-radius: 0.3rem;
    font-size: 0.7rem;
    line-height: 1.2;
  }
  .conflict {
    background-image: linear-gradient(225deg, var(--text) 0.3rem, transparent 0.34rem);
  }
  .pooled {
    box-shadow: inset 0 -3px 0 color-mix(in srgb, var(--text) 55%, transparent);
  }
  button[aria-pressed='true'] {
    box-shadow: 0 0 0 2px var(--text);
  }
  button[data-marks]::before {
    content: attr(data-marks);
    line-height: 1;
  }
  button[data-value]::after {
    content: attr(data-value);
    font-weight: 600;
  }
  svg {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
    overflow: visible;
    fill: none;
    stroke: var(--text);
    stroke-linecap: round;
    pointer-events: none;
  }
  polyline,
  path {
    vector-effect: non-scaling-stroke;
  }
  polyline {
    opacity: 0.5;
  }
  path {
    stroke-width: 6;
  }
</style>
