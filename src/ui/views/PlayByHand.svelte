<script lang="ts">
  import { games } from '../state/games.svelte.ts';
  import HandPlay from '../try/HandPlay.svelte';
  import Restored from '../try/Restored.svelte';
</script>

{#await games.restored then}<Restored view="play"><HandPlay /></Restored>{/await}
