<!-- A group under several estimators, side by side. -->
<script lang="ts">
  import { tick } from 'svelte';
  import { MediaQuery } from 'svelte/reactivity';
  import Arithmetic from './Arithmetic.svelte';
  import ChosenStep from './ChosenStep.svelte';
  import CreditGrid from './CreditGrid.svelte';
  import Dials from './Dials.svelte';
  import { TRAINED, type Scope } from './scope.svelte.ts';
  import { whatToSee } from './telling-step.ts';

  /** With `only`, the estimators are fixed. */
  const { scope, only }: { scope: Scope; only?: string[] } = $props();

  /** There the grids stand one under another, so each has its arithmetic right below it. */
  const narrow = new MediaQuery('max-width: 700px');

  const { group, cell } = $derived(scope);
  const panels = $derived(scope.panels(only));
  const shown = $derived(panels.map(({ name }) => name));
  const task = $derived(group[0].intro.trim().split('\n').at(-1));
  const ownSettings = $derived(scope.origin.config?.algorithm);
  const whitenedInRun = $derived(ownSettings && 'whiten' in ownSettings && ownSettings.whiten);

  async function revealArithmetic({ currentTarget, target }: MouseEvent): Promise<void> {
    if (!narrow.current || !(target instanceof HTMLButtonElement)) return;
    await tick();
    (currentTarget as HTMLElement).querySelector('.total')?.scrollIntoView({ block: 'nearest' });
  }
</script>

{#snippet dials()}<Dials {scope} {shown} isFixed={only !== undefined} />{/snippet}

{#if cell && !only}
  {const { step, verdicts } = $derived(whatToSee(group, panels, cell))}
  <div class="headline" data-testid="what-to-see" aria-live="polite">
    <p class="subject">{step}</p>
    {#each verdicts as verdict (verdict)}<p>{verdict}</p>{/each}
  </div>
{/if}
{#if !narrow.current}{@render dials()}{/if}
{#if task}<p class="task">{task}</p>{/if}
{#if scope.cutFrom}
  <p class="notice">
    Only the first {group.length} of this group’s {scope.cutFrom} episodes were kept. The estimators see just those, so only
    “As trained” shows what the run learned from.
  </p>
{/if}
<div class="panels">
  {#each panels as panel (panel.name)}
    <div class="pair" role="presentation" onclick={revealArithmetic}>
      <CreditGrid {scope} {panel} />
      {#if cell && narrow.current}<Arithmetic {cell} {panel} />{/if}
    </div>
  {/each}
</div>
<p class="row note legend">
  <span>A row is an episode, and a cell is a step.</span>
  <span><i style:background="var(--gain)"></i> pushed up</span>
  <span><i style:background="var(--loss)"></i> pushed down</span>
  <span>★ milestone</span>
  <span>◥ contradictory: the same move from the same state is pushed both ways</span>
  {#if cell}
    <span>● from the same state as the chosen step</span>
    <span>underlined: compared with it in a step term</span>
  {/if}
</p>
{#if whitenedInRun && shown.includes('ppo') && shown.includes(TRAINED)}
  <p class="note">
    The run whitened GAE among all the steps of its batch, so “As trained” is the run’s GAE, shifted and scaled.
  </p>
{/if}
{#if narrow.current}{@render dials()}{/if}
{#if cell}
  <ChosenStep episode={group[cell.i]} {cell} />
  {#if !narrow.current}
    <div class="sums">
      {#each panels as panel (panel.name)}<Arithmetic {cell} {panel} />{/each}
    </div>
  {/if}
{:else}
  <p class="prompt">Click a step to see its arithmetic.</p>
{/if}

<style>
  /* The grids stay under the pointer while the words change. */
  .headline {
    min-height: 6.4rem;
    overflow-wrap: anywhere;
  }
  .subject {
    font-size: 1.3rem;
    font-weight: 650;
    letter-spacing: -0.01em;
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
  .pair {
    display: contents;
  }
  .sums {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(15rem, 100%), 1fr));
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
  @media (max-width: 700px) {
    .headline {
      display: grid;
      align-content: start;
      gap: 0.3rem;
      font-size: 0.95rem;
    }
    .subject {
      font-size: 1.1rem;
    }
    .pair {
      display: grid;
      grid-template-columns: minmax(0, 1fr);
      gap: 0.4rem;
      width: 100%;
    }
  }
</style>
