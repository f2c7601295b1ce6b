<!-- How many calls the next run will make of its chat models, if it has any. -->
<script lang="ts">
  import { describeCalls } from '../../training/call-estimate.ts';
  import type { Config } from '../../training/config.ts';
  import { chatRoles } from '../../training/roles.ts';

  const { config }: { config: Config } = $props();
</script>

{#if chatRoles(config).length > 0}
  <p class="note" data-testid="calls">
    {#await describeCalls(config) then estimate}{estimate}{/await}
  </p>
{/if}

<style>
  p {
    width: 100%;
  }
</style>
