<!-- A scene whose code is fetched when it is first shown. -->
<script lang="ts">
  import { sceneOf, type PictureProps } from '../scenes.ts';

  const props: PictureProps = $props();
  const scene = $derived(sceneOf(props.env));
</script>

<!-- Or else the last scene would be given the next environment's props while this one loads. -->
{#key props.env.name}
  {#await scene.load?.()}<div></div>{:then module}
    {#if module}<module.default {...props} />{/if}
  {:catch}<p class="alert">The picture could not be loaded. Check the connection, and reload the page.</p>{/await}
{/key}

<style>
  div {
    height: 15.5rem;
  }
</style>
