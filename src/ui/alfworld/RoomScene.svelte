<script lang="ts">
  import type { Game } from '../../envs/alfworld/game.ts';
  import type { PictureProps } from '../picture-props.ts';
  import RoomPicture from './RoomPicture.svelte';

  const { task, steps, revealed }: PictureProps = $props();
</script>

<RoomPicture game={task as Game} actions={steps.map(({ action }) => action)} {revealed} />
