<script lang="ts">
  import { games } from '../state/games.svelte.ts';
  import Restored from '../try/Restored.svelte';
  import WatchAgent from '../try/WatchAgent.svelte';
</script>

{#await games.restored then}<Restored view="games"><WatchAgent /></Restored>{/await}
