<script lang="ts">
  import { rosa, rosaSettings } from '../../algorithms/rosa/index.ts';
  import { optimalPolicy } from '../../algorithms/rosa/optimum.ts';
  import { shares } from '../../core/arrays.ts';
  import { decimal } from '../../core/format.ts';
  import { MAX_WEIGHTS, type BanditSettings } from '../../envs/bandit/index.ts';
  import { armsOf } from '../../envs/bandit/rules.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';

  const { run }: { run?: RunRecord } = $props();

  const MAX_SET_SIZE = 32;

  const config = $derived(run?.config ?? settings.usable);
  const env = $derived(config.env as BanditSettings);
  const n = $derived(config.rollout.groupSize);
  const f = $derived(rosaSettings.parse(config.algorithm.name === rosa.name ? config.algorithm : { name: rosa.name }));
  const optimum = $derived(optimalPolicy(env.weights, n, f));
  const learned = $derived(run?.heldOut.at(-1)?.outcome.policy);
  const gap = $derived(learned && Math.max(...learned.map((p, arm) => Math.abs(p - (optimum[arm] ?? 0)))));

  function setWeights(weights: number[]): void {
    if (weights.some((weight) => weight > 0)) settings.set('env.weights', weights);
  }
</script>

<section class="card" aria-labelledby="optimum-title">
  <div class="row spread">
    <h2 id="optimum-title">Learned against optimal</h2>
    <p class="note">Bars: the policy. Lines: ROSA’s optimum for {f.setFunction}.</p>
  </div>
  <ul aria-label="Arms">
    {#each armsOf(env) as name, arm (name)}
      <li>
        <div class="plot" aria-hidden="true">
          <div class="bar" style:height="{100 * (learned?.[arm] ?? 0)}%"></div>
          <div class="line" style:bottom="{100 * (optimum[arm] ?? 0)}%"></div>
        </div>
        <strong>{name}: <b>{learned?.[arm]?.toFixed(3) ?? '–'}</b></strong>
        <span class="note">optimum {(optimum[arm] ?? 0).toFixed(3)}</span>
      </li>
    {/each}
  </ul>
  <p class="note" data-testid="optimum-gap">
    {#if gap !== undefined}The largest gap is {gap.toFixed(3)}.
    {:else}A larger n flattens the optimum. A small one can drop the lightest arm.{/if}
  </p>
  {#if run}
    <p class="note" data-testid="problem">
      This run’s weights are {shares(env.weights).map(decimal).join(', ')}, and its set size n is {n}.
      <a href="#train">Set another problem</a> for a new run.
    </p>
  {:else}
    <fieldset disabled={!settings.checked.config} aria-label="The problem">
      {#each env.weights as weight, arm (arm)}
        <label>
          <span>Weight of {armsOf(env)[arm]}</span>
          <input
            type="range"
            min="0"
            max={Math.max(1, weight)}
            step="0.01"
            bind:value={() => env.weights[arm], (value) => setWeights(env.weights.with(arm, value))}
          />
          <b>{shares(env.weights)[arm].toFixed(2)}</b>
        </label>
      {/each}
      <label>
        <span>Set size n</span>
        <input
          type="range"
          min="2"
          max={Math.max(MAX_SET_SIZE, n)}
          bind:value={() => n, (value) => settings.set('rollout.groupSize', value)}
        />
        <b>{n}</b>
      </label>
      <div class="row">
        <button
          class="small"
          disabled={env.weights.length >= MAX_WEIGHTS}
          onclick={() => setWeights([...env.weights, 0.1])}
        >
          Add an arm
        </button>
        <button class="small" disabled={env.weights.length <= 2} onclick={() => setWeights(env.weights.slice(0, -1))}>
          Drop the last
        </button>
      </div>
    </fieldset>
  {/if}
</section>

<style>
  ul {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(5.6rem, 1fr));
    gap: 0.8rem;
  }
  li {
    display: grid;
    text-align: center;
  }
  .plot {
    position: relative;
    height: 11rem;
    margin-bottom: 0.3rem;
    border-radius: 0.4rem;
    background: var(--sunken);
  }
  .bar {
    position: absolute;
    inset: auto 18% 0;
    border-radius: 0.3rem 0.3rem 0 0;
    background: var(--accent);
    transition: height 0.2s;
  }
  .line {
    position: absolute;
    inset-inline: 6%;
    height: 3px;
    background: var(--text);
    box-shadow: 0 0 0 1px var(--card);
    translate: 0 50%;
  }
  fieldset {
    display: grid;
    gap: 0.4rem;
    min-width: 0;
    margin: 0;
    padding: 0;
    border: 0;
  }
  label {
    display: grid;
    grid-template-columns: 6rem minmax(0, 1fr) 2.4rem;
    align-items: center;
    gap: 0.6rem;
    font-size: 0.9rem;
  }
  label b {
    text-align: right;
  }
</style>
