<script lang="ts">
  import { scoreOf } from '../../core/episode.ts';
  import { figure } from '../../core/format.ts';
  import EpisodePlayer from '../components/EpisodePlayer.svelte';
  import CreditBench from '../microscope/CreditBench.svelte';
  import { sampleGroups } from '../microscope/sample-groups.svelte.ts';
  import SampleGroupPicker from '../microscope/SampleGroupPicker.svelte';
  import { OWN, TRAINED } from '../microscope/scope.svelte.ts';
  import TokenGradients from '../microscope/TokenGradients.svelte';
  import type { Trial } from './trial.ts';

  const { trial }: { trial: Trial } = $props();

  const { scope } = sampleGroups;
  const isSetFunction = $derived(trial.parts.includes('setFunction'));
  let beside = $derived(isSetFunction ? 'rosa' : 'grpo');
</script>

{#if trial.played}
  {const { env, episodes, words } = $derived(trial.played)}
  <section class="card" aria-label="Your environment">
    <h2>Your environment</h2>
    <p class="note">
      {env.described.hasPlayer
        ? 'Its scripted player'
        : 'It has no scripted player, so a run has no warm start. Random play'} won {episodes.filter(
        ({ success }) => success,
      ).length} of {episodes.length} episodes. A tiny model would know {words} words, and spell any other.
    </p>
    <EpisodePlayer {env} episode={episodes[0]} />
  </section>
{/if}
{#if trial.loss}
  <section class="card" aria-label="Your loss">
    <h2>Your loss on one group</h2>
    {#if !trial.credit}
      <div class="fields"><SampleGroupPicker /></div>
      {#if sampleGroups.fault}<p class="alert" role="alert">{sampleGroups.fault}</p>{/if}
    {/if}
    <TokenGradients {scope} result={trial.loss} />
  </section>
{/if}
{#if trial.credit && scope.group.length > 0}
  <section class="card" aria-label="On the frozen group">
    <h2 class="visually-hidden">On the frozen group</h2>
    <div class="fields">
      <SampleGroupPicker />
      <label class="labelled">
        Beside
        <select bind:value={beside}>
          {#each scope.offered.filter(({ name }) => name !== OWN && name !== TRAINED) as { name, title } (name)}
            <option value={name}>{title}</option>
          {/each}
        </select>
      </label>
    </div>
    {#if sampleGroups.fault}<p class="alert" role="alert">{sampleGroups.fault}</p>{/if}
    {#if trial.rewarded}
      <p class="note" data-testid="scores">
        Scores were {scope.group.map(scoreOf).map(figure).join(', ')}. With your reward they are
        <strong>{trial.rewarded.map(scoreOf).map(figure).join(', ')}</strong>.
        {#if trial.parts.length === 1}Your panel is GRPO on those.{/if}
      </p>
    {/if}
    <CreditBench {scope} only={[beside, OWN]} />
  </section>
{/if}
