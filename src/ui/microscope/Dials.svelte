<!-- Which estimators are shown, and the settings of those that are. -->
<script lang="ts">
  import Dial from './Dial.svelte';
  import { OWN, TRAINED, type Scope } from './scope.svelte.ts';

  const { scope, shown, isFixed }: { scope: Scope; shown: string[]; isFixed: boolean } = $props();

  const shows = (...names: string[]): boolean => shown.some((name) => names.includes(name));
  const hasUnequalLengths = $derived(new Set(scope.group.map(({ steps }) => steps.length)).size > 1);
  const comparesScores = $derived(shown.some((name) => ![OWN, TRAINED, 'ppo', 'rft', 'rosa'].includes(name)));

  function toggle(name: string, on: boolean): void {
    scope.chosen = on ? [...scope.chosen, name] : scope.chosen.filter((other) => other !== name);
  }
</script>

<div class="row dials">
  {#if !isFixed}
    <div class="row estimators" role="group" aria-label="Estimators">
      {#each scope.offered as { name, title } (name)}
        <label class="chip">
          <input type="checkbox" bind:checked={() => scope.chosen.includes(name), (on) => toggle(name, on)} />{title}
        </label>
      {/each}
    </div>
  {/if}
  {#if shows('gigpo', 'beacon')}
    <Dial label="Discount γ" max={1} bind:value={() => scope.gamma, (value) => (scope.gamma = value)} />
    <Dial
      label="Step weight λ"
      max={1000}
      reach={20}
      bind:value={() => scope.lambda, (value) => (scope.lambda = value)}
    />
  {/if}
  {#if shows('ppo')}
    <Dial label="GAE γ" max={1} bind:value={() => scope.gaeGamma, (value) => (scope.gaeGamma = value)} />
    <Dial label="GAE λ" max={1} bind:value={() => scope.gaeLambda, (value) => (scope.gaeLambda = value)} />
    <label class="chip"><input type="checkbox" bind:checked={scope.whiten} />Whiten among these steps</label>
  {/if}
  {#if comparesScores && hasUnequalLengths && (!isFixed || !scope.origin.config)}
    <label class="row">
      A score counts
      <select bind:value={() => scope.statsOver ?? '', (value) => (scope.statsOver = value || undefined)}>
        {#if scope.origin.config}<option value="">as each method is set</option>{/if}
        <option value="trajectories">once (textbook)</option>
        <option value="steps">once a step (verl-agent)</option>
      </select>
    </label>
  {/if}
</div>

<style>
  .dials {
    gap: 0.5rem 1.5rem;
    font-size: 0.9rem;
  }
  .dials:not(:has(input, select)) {
    display: none;
  }
  .estimators {
    flex-basis: 100%;
  }
  select {
    min-height: 1.9rem;
    padding: 0 0.5rem;
  }
</style>
