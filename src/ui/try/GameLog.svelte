<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { EnvSettings } from '../../core/env.ts';
  import StepList from '../components/StepList.svelte';
  import { sceneOf, teamOf } from '../scenes.ts';
  import type { Played } from './hand-game.svelte.ts';
  import { stepLimitOf } from './hand-moves.ts';

  const { env, played, title, children }: { env: EnvSettings; played: Played; title: string; children?: Snippet } =
    $props();

  const { gist } = $derived(sceneOf(env));
  const limit = $derived(stepLimitOf(env));
  const steps = $derived(
    played.steps.map((step) => ({ ...step, observation: gist?.(step.observation) ?? step.observation })),
  );
</script>

<section class="card" aria-label={title}>
  <div class="row spread">
    <h2>{title}</h2>
    {#if limit}<p class="note">{steps.length} of {limit} steps</p>{/if}
  </div>
  <StepList {steps} team={teamOf(env)} intro={played.intro} at={steps.length} />
  {@render children?.()}
</section>
