<script lang="ts">
  import { training } from '../state/training.svelte.ts';
  import LaunchCard from '../task/LaunchCard.svelte';
  import RewardsCard from '../task/RewardsCard.svelte';
  import TasksCard from '../task/TasksCard.svelte';
  import TrialCard from '../task/TrialCard.svelte';
</script>

<div class="stack">
  {#if training.pace}<p class="notice">A run is under way. The task can be changed between runs.</p>{/if}
  <fieldset class="columns" aria-label="Your task" disabled={training.pace !== undefined}>
    <div class="stack"><TasksCard /><RewardsCard /></div>
    <div class="stack"><TrialCard /><LaunchCard /></div>
  </fieldset>
</div>

<style>
  fieldset {
    min-width: 0;
    margin: 0;
    padding: 0;
    border: 0;
  }
</style>
