<script lang="ts">
  import { alfworld } from '../../envs/alfworld/index.ts';
  import { isOpenEnv } from '../../envs/openenv.ts';
  import { isPluginEnv } from '../../envs/plugin.ts';
  import PlayRoom from '../alfworld/PlayRoom.svelte';
  import PlayPlugin from '../components/PlayPlugin.svelte';
  import PlayText from '../components/PlayText.svelte';
  import { games } from '../state/games.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
</script>

{#if games.byHand || settings.draft.env.name === alfworld.name}<PlayRoom
  />{:else if isPluginEnv(settings.draft.env)}<PlayPlugin />{:else if isOpenEnv(settings.draft.env)}<p class="card">
    <span>A server’s environment is played by hand with <code>gymlet play openenv</code>.</span>
  </p>{:else}<PlayText />{/if}
