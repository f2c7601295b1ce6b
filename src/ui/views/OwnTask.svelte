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
    <div class="stack beside"><TrialCard /><LaunchCard /></div>
  </fieldset>
</div>

<style>
  fieldset {
    min-width: 0;
    margin: 0;
    padding: 0;
    border: 0;
  }
  /* The judge is set up far down the first column, and tried here. */
  @media (min-width: 1100px) and (min-height: 700px) {
    .beside {
      position: sticky;
      top: 1rem;
    }
  }
</style>
