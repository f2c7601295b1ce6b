<script lang="ts">
  import type { Snippet } from 'svelte';

  const { label, children }: { label: string; children: Snippet } = $props();
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (a table that scrolls must be reachable by keyboard) -->
<div tabindex="0" role="group" aria-label={label}>{@render children()}</div>

<style>
  div {
    position: relative;
    overflow-x: auto;
  }
</style>
