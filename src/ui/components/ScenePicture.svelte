<!-- An environment's picture. A large one is fetched when it is first shown. -->
<script lang="ts">
  import type { PictureProps } from '../picture-props.ts';
  import { sceneOf } from '../scenes.ts';

  const props: PictureProps = $props();
  const scene = $derived(sceneOf(props.env));
</script>

{#if scene.Picture}<scene.Picture {...props} />{:else if scene.load}
  <!-- Or else the last scene would be given the next environment's props while this one loads. -->
  {#key props.env.name}
    {#await scene.load()}<div></div>{:then module}
      <module.default {...props} />
    {:catch}<p class="alert">The picture could not be loaded. Check the connection, and reload the page.</p>{/await}
  {/key}
{/if}

<style>
  div {
    height: 15.5rem;
  }
</style>
