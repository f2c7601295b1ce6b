<script lang="ts">
  import { runs } from '../state/runs.svelte.ts';
  import LaunchCard from '../task/LaunchCard.svelte';
  import RewardsCard from '../task/RewardsCard.svelte';
  import TasksCard from '../task/TasksCard.svelte';
  import TrialCard from '../task/TrialCard.svelte';
</script>

<div class="stack">
  {#if runs.active}<p class="notice">A new run can start once {runs.active.title} has finished or been stopped.</p>{/if}
  <fieldset class="columns" aria-label="Your task">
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
