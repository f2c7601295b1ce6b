<!-- Each action's probability before and after one update on the frozen group. -->
<script lang="ts">
  import { messageOf } from '../../core/errors.ts';
  import { signed } from '../../core/format.ts';
  import type { Shift } from '../../training/inspect/one-update.ts';
  import Scroller from '../components/Scroller.svelte';
  import { access } from '../state/access.svelte.ts';
  import { services } from '../state/services.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { tint } from '../tint.ts';
  import type { Scope } from './scope.svelte.ts';

  const { scope, only }: { scope: Scope; only?: string[] } = $props();

  const panels = $derived(scope.panels(only));
  /** It holds only for these very advantages. */
  let stepped = $derived<(Shift & { iteration?: number })[] | undefined>(panels && undefined);
  let busy = $state(false);
  let fault = $state<string>();

  const i = $derived(scope.cell?.i ?? 0);
  const chance = (p: number): string => `${(100 * p).toFixed(p < 0.01 ? 2 : 1)}%`;

  async function step(): Promise<void> {
    const asked = panels;
    const { group, origin } = scope;
    const run = origin.runId ? { id: origin.runId, device: settings.device, access: access.plain } : undefined;
    busy = true;
    fault = undefined;
    try {
      const shifts = [];
      for (const { advantages } of asked) shifts.push(await services().runs.stepUpdate(group, advantages, run));
      if (asked === panels) stepped = shifts;
    } catch (error) {
      fault = messageOf(error);
    }
    busy = false;
  }
</script>

<section class="card" aria-label="One update">
  <div class="row spread">
    <div>
      <h2>What one update does</h2>
      <p class="note">Each estimator takes one optimiser step on this group alone, from the same copy of the model.</p>
    </div>
    <div class="row">
      {#if stepped}
        <select aria-label="Episode to follow" bind:value={() => i, (value) => (scope.cell = { i: value, t: 0 })}>
          {#each scope.group as { success }, j (j)}<option value={j}>
              Episode {j + 1}, {success ? 'won' : 'lost'}
            </option>{/each}
        </select>
      {/if}
      <button aria-disabled={busy || !panels.length} onclick={() => !busy && panels.length && step()}>
        {busy ? 'Stepping…' : 'Step one update'}
      </button>
    </div>
  </div>
  {#if fault}<p class="alert" role="alert">{fault}</p>{/if}
  {#if stepped}
    <Scroller label="Probabilities before and after">
      <table class="data">
        <thead>
          <tr>
            <th>Action</th>
            <th>Before</th>
            {#each panels as { name, title } (name)}<th>After {title}</th>{/each}
          </tr>
        </thead>
        <tbody>
          {#each scope.group[i].steps as { action, milestone }, t (t)}
            <tr class={{ chosen: scope.cell?.t === t }}>
              <th scope="row">{t + 1}. {action.slice(0, 60)}{milestone ? ' ★' : ''}</th>
              <td>{chance(stepped[0].before[i][t])}</td>
              {#each stepped as { before, after }, k (k)}
                {const change = $derived(after[i][t] - before[i][t])}
                <td>
                  <b style:background={tint(change, Math.max(0.2, Math.abs(change)))}>
                    {Math.abs(change) < 1e-6 ? '=' : change > 0 ? '▲' : '▼'}
                    {chance(after[i][t])}
                  </b>
                  <span class="note">A {signed(panels[k].advantages[i][t])}</span>
                </td>
              {/each}
            </tr>
          {/each}
        </tbody>
      </table>
    </Scroller>
    <p class="note">
      {#if stepped[0].iteration === undefined}These episodes came without weights, so an untrained tiny model stands in.
      {:else}The model is the run’s last checkpoint, of iteration {stepped[0].iteration}.{/if}
      An action can move against its own advantage A: all steps share the weights, and other episodes pull on them too.
    </p>
  {/if}
</section>

<style>
  b {
    display: inline-block;
    min-width: 5.2rem;
    margin-right: 0.4rem;
    padding: 0.1rem 0.45rem;
    border-radius: 0.3rem;
    font-weight: 600;
  }
  .chosen th {
    color: var(--accent);
  }
</style>
