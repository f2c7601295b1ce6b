<script lang="ts">
  import { algorithmNamed } from '../../algorithms/registry.ts';
  import { bandit } from '../../envs/bandit/index.ts';
  import { isOpenEnv } from '../../envs/openenv.ts';
  import { twentyQuestions } from '../../envs/twenty-questions/index.ts';
  import { policyKind } from '../../training/config/roles.ts';
  import OptimumCard from '../bandit/OptimumCard.svelte';
  import BreakdownCard from '../components/BreakdownCard.svelte';
  import Controls from '../components/Controls.svelte';
  import EpisodeCard from '../components/EpisodeCard.svelte';
  import FilesCard from '../components/FilesCard.svelte';
  import HealthCard from '../components/HealthCard.svelte';
  import PluginCard from '../components/PluginCard.svelte';
  import ServerCard from '../components/ServerCard.svelte';
  import SuccessCard from '../components/SuccessCard.svelte';
  import PoliciesCard from '../language/PoliciesCard.svelte';
  import ReviewsCard from '../language/ReviewsCard.svelte';
  import RevisionsCard from '../language/RevisionsCard.svelte';
  import ModelsCard from '../models/ModelsCard.svelte';
  import { hasPicture, teamOf } from '../scenes.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { training } from '../state/training.svelte.ts';

  const run = $derived(training.current);
  const method = $derived(run && algorithmNamed(run.config.algorithm.name));
  const env = $derived(settings.draft.env.name);
  /** Its group is a short table, which leaves room below it. */
  const isOneStep = $derived(!hasPicture(settings.usable.env));
</script>

<div class="stack">
  <Controls />
  {#if settings.ownCode}<PluginCard plugin={settings.ownCode.plugin} />{/if}
  <FilesCard />
  {#if isOpenEnv(settings.draft.env)}<ServerCard env={settings.draft.env} />{/if}
  <ModelsCard />
  <div class="columns">
    <div class="stack">
      {#if env === bandit.name}<OptimumCard {run} />{/if}
      <SuccessCard />
      {#if policyKind(settings.draft) === 'chat'}<PoliciesCard />{/if}
      <HealthCard {run} config={run?.config ?? settings.usable} />
    </div>
    <div class="stack">
      {#key run}<EpisodeCard {run} />{/key}
      {#if isOneStep || !teamOf(settings.usable.env)}<BreakdownCard {run} />{/if}
      {#if training.agentFor(env)?.run.kind === 'pretrained'}
        <p class="card"><a href="#chat">Chat with it beside the base model, or take it away</a></p>
      {/if}
      {#if env === twentyQuestions.name && training.agentFor(env)}
        <p class="card"><a href="#questions">Think of an object, and let this agent guess it</a></p>
      {/if}
    </div>
  </div>
  {#key run}
    {#if run && method?.reasoning === 'reviews'}<ReviewsCard {run} />
    {:else if run && method?.reasoning === 'revisions'}<RevisionsCard {run} />{/if}
  {/key}
</div>
