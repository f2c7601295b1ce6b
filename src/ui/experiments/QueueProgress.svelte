<script lang="ts">
  import { mean } from '../../core/arrays.ts';
  import { runs } from '../state/runs.svelte.ts';
  import { storedRuns } from '../state/stored-runs.svelte.ts';
  import type { Member } from './histories.svelte.ts';

  const { label, members }: { label: string; members: readonly Member[] } = $props();

  const shares = $derived(members.map(({ id }) => (runs.find(id) ?? storedRuns.find(id))?.progress ?? 0));
  const activity = $derived(members.map(({ id }) => runs.find(id)?.activity?.text).find(Boolean));
</script>

<progress aria-label={label} value={mean(shares)}></progress>
{#if activity}<p class="note activity">{activity}</p>{/if}
