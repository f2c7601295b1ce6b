<script lang="ts">
  import { rosaSettings } from '../../algorithms/rosa/index.ts';
  import { optimalPolicy } from '../../algorithms/rosa/optimum.ts';
  import { percent } from '../../core/format.ts';
  import type { BanditSettings } from '../../envs/bandit/index.ts';
  import type { Results } from '../../lessons/recording.ts';
  import type { Config } from '../../training/config/config.ts';
  import KindBars from '../components/KindBars.svelte';

  const { policies, config }: { policies: Results['policies']; config: Config } = $props();

  const { weights } = $derived(config.env as BanditSettings);
  const arms = $derived(weights.map((weight) => `${percent(weight)} arm`));
  const byArm = (values: number[]): Record<string, number> =>
    Object.fromEntries(arms.map((arm, k) => [arm, values[k]]));
  const optimum = $derived(optimalPolicy(weights, config.rollout.groupSize, rosaSettings.parse(config.algorithm)));
</script>

<div>
  {#each policies as { label, policy } (label)}
    <section aria-label="How often {label} pulls each arm">
      <h3>How often {label} pulls each arm</h3>
      <KindBars kinds={arms} rates={byArm(policy)} earlier={byArm(optimum)} />
    </section>
  {/each}
</div>

<style>
  div {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(18rem, 100%), 1fr));
    gap: 1rem 3rem;
  }
  h3 {
    margin-bottom: 0.5rem;
  }
</style>
