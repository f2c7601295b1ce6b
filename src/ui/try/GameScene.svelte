<!-- A game under way: its picture, what was last said, and how it ended. -->
<script lang="ts">
  import ScenePicture from '../components/ScenePicture.svelte';
  import { sceneOf, teamOf } from '../scenes.ts';
  import type { HandGame, Played } from './hand-game.svelte.ts';
  import { endingOf } from './hand-moves.ts';

  interface Props {
    game: HandGame;
    played: Played;
    /** The subject of the ending's sentence. */
    player: string;
    act?(action: string): void;
  }
  const { game, played, player, act }: Props = $props();

  const { env } = $derived(game.config);
  const { gist, isOpen } = $derived(sceneOf(env));
  const { task, intro, steps, now, last } = $derived(played);
  const ending = $derived(endingOf(env, player, steps.length, last));
  const said = $derived(last || isOpen || teamOf(env) ? now.text : '');
</script>

<ScenePicture {env} {task} {intro} {steps} revealed={game.isOver} {act} />
<div class="stack" aria-live="polite">
  <!-- Where there is a gist, the picture has the whole text. -->
  {#if said && !gist}<p class={{ note: isOpen }}>{said}</p>{/if}
  {#if last && !last.valid}<p class="note">That was not a valid move, and it used a step.</p>{/if}
  {#if ending}<p class="notice"><strong>{ending}</strong></p>{/if}
</div>
{#if game.oracle.activity}<p class="note">{game.oracle.activity.text}</p>{/if}
{#if game.fault}<p class="alert" role="alert">{game.fault}</p>{/if}

<style>
  p {
    overflow-wrap: anywhere;
  }
  .stack {
    gap: 0.5rem;
  }
</style>
