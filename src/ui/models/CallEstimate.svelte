<!-- How many calls the next run will make of its chat models, if it has any. -->
<script lang="ts">
  import type { Config } from '../../training/config/config.ts';
  import { chatRoles } from '../../training/config/roles.ts';
  import { describeCalls } from '../../training/cost/call-estimate.ts';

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
