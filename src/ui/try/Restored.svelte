<!-- Shows its content only in its own view, and only once the selected run is back after a reload. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { route } from '../state/route.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';

  const { view, children }: { view: string; children: Snippet } = $props();
</script>

{#await runs.restored then}
  {#if route.view === view}{@render children()}{/if}
{/await}
