<script lang="ts">
  import { isOpenEnv } from '../../envs/openenv.ts';
  import { isPluginEnv } from '../../envs/plugin.ts';
  import { environmentNamed } from '../../envs/registry.ts';
  import { twentyQuestions } from '../../envs/twenty-questions/index.ts';
  import PlayPlugin from '../components/PlayPlugin.svelte';
  import { hasPicture } from '../scenes.ts';
  import { runs } from '../state/runs.svelte.ts';
  import AboutAgent from '../try/AboutAgent.svelte';
  import AskOnce from '../try/AskOnce.svelte';
  import AskSteps from '../try/AskSteps.svelte';
  import HeldOutRows from '../try/HeldOutRows.svelte';
  import Restored from '../try/Restored.svelte';
  import GuessGame from '../twenty-questions/GuessGame.svelte';
</script>

<Restored view="try">
  {#each runs.selected?.savedIteration === undefined ? [] : [runs.selected] as run (run.id)}
    {const { env } = $derived(run.config)}
    {#if env.name === twentyQuestions.name}
      <div class="columns">
        <section class="card" aria-label="Guessing game"><GuessGame {run} /></section>
        <AboutAgent {run} />
      </div>
    {:else if !hasPicture(env)}
      <div class="stack">
        <div class="columns"><AskOnce {run} /><AboutAgent {run} /></div>
        {#if environmentNamed(env.name).rowTexts?.(env)}<HeldOutRows {run} />{/if}
      </div>
    {:else}
      <div class="stack">
        {#if isOpenEnv(env)}
          <p class="card"><span>Its tasks are on a server. <a href="#games">Watch it play them.</a></span></p>
        {:else if isPluginEnv(env)}
          <PlayPlugin config={run.config}>{#snippet children(create)}<AskSteps {run} {create} />{/snippet}</PlayPlugin>
        {:else}<AskSteps {run} />{/if}
        <AboutAgent {run} />
      </div>
    {/if}
  {:else}
    <section class="card empty" aria-labelledby="no-agent-title">
      {#if runs.selected}
        <h2 id="no-agent-title">Run {runs.selected.title} has no checkpoint yet</h2>
        <p>Its agent can be asked here once it has one. <a href="#run">See its progress.</a></p>
      {:else}
        <h2 id="no-agent-title">Ask the agent of any run</h2>
        <p>
          {runs.all.length > 0 ? 'Select a run above' : 'Train a run'}, and it answers here, with the probability of
          each choice. <a href="#train">Start a new run.</a>
        </p>
      {/if}
      <p>Meanwhile, <a href="#games">watch the ready-made agent</a> or <a href="#play">play by hand</a>.</p>
    </section>
  {/each}
</Restored>
