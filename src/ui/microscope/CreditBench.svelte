<!-- A group under several estimators, side by side. -->
<script lang="ts">
  import { groupBy } from '../../core/arrays.ts';
  import Arithmetic from './Arithmetic.svelte';
  import CreditGrid from './CreditGrid.svelte';
  import type { Scope } from './scope.svelte.ts';

  /** With `only`, the estimators are fixed. */
  const { scope, only }: { scope: Scope; only?: string[] } = $props();

  const { group, cell } = $derived(scope);
  const panels = $derived(scope.panels(only));
  const shows = (...names: string[]): boolean => panels.some(({ name }) => names.includes(name));

  /** For the states that several episodes reach. Past the alphabet, the links still show. */
  const letters = $derived.by(() => {
    const visits = group.flatMap(({ steps }) => [...new Set(steps.map(({ stateKey }) => stateKey))]);
    const shared = [...groupBy(visits, (state) => state)].filter(([, { length }]) => length > 1).slice(0, 52);
    return new Map(shared.map(([state], k) => [state, String.fromCharCode(k < 26 ? 97 + k : 39 + k)]));
  });

  function toggle(name: string, on: boolean): void {
    scope.chosen = on ? [...scope.chosen, name] : scope.chosen.filter((other) => other !== name);
  }
</script>

<div class="row spread dials">
  {#if !only}
    <div class="row" role="group" aria-label="Estimators">
      {#each scope.offered as { name, title } (name)}
        <label class="chip">
          <input type="checkbox" bind:checked={() => scope.chosen.includes(name), (on) => toggle(name, on)} />{title}
        </label>
      {/each}
    </div>
  {/if}
  {#if shows('gigpo', 'beacon', 'ppo')}
    <div class="row dials">
      <label class="dial">
        Discount γ <input type="range" min="0" max="1" step="0.01" bind:value={scope.gamma} />
        <b>{scope.gamma.toFixed(2)}</b>
      </label>
      <label class="dial">
        Step weight λ <input
          type="range"
          min="0"
          max={Math.max(20, scope.lambda)}
          step="0.1"
          bind:value={scope.lambda}
        />
        <b>{scope.lambda.toFixed(1)}</b>
      </label>
    </div>
  {/if}
</div>
<p class="task">{group[0].intro.trim().split('\n').at(-1)}</p>
<div class="panels">
  {#each panels as panel (panel.name)}<CreditGrid {scope} {panel} {letters} />{/each}
</div>
<p class="row note legend">
  <span><i style:background="var(--gain)"></i> pushed up</span>
  <span><i style:background="var(--loss)"></i> pushed down</span>
  <span>★ milestone</span>
  <span>a, b, … a state that episodes share</span>
  <span>◥ contradictory: the same move from the same state is pushed both ways</span>
</p>
{#if cell}
  <Arithmetic episode={group[cell.i]} {cell} {panels} />
  <p class="note">
    A line links the steps taken from this state. Those that a step term compares it with are underlined.
  </p>
{:else}
  <p class="prompt">Each row is an episode, and each cell a step. Click one to see its arithmetic.</p>
{/if}

<style>
  .dials {
    gap: 0.5rem 1.5rem;
  }
  .dials:not(:has(label)) {
    display: none;
  }
  .dial {
    display: grid;
    grid-template-columns: auto minmax(0, 8rem) 2.2rem;
    align-items: center;
    gap: 0.5rem;
    font-size: 0.9rem;
  }
  .task {
    max-height: 6em;
    overflow: hidden;
    font-weight: 600;
    overflow-wrap: anywhere;
  }
  .panels {
    display: flex;
    flex-wrap: wrap;
    gap: 1rem 1.5rem;
  }
  .legend {
    gap: 0.1rem 1.1rem;
  }
  i {
    display: inline-block;
    width: 0.7rem;
    height: 0.7rem;
    border-radius: 0.2rem;
  }
  .prompt {
    padding: 0.7rem 0.9rem;
    border-radius: 0.6rem;
    background: var(--sunken);
  }
</style>
