<script lang="ts">
  import { PistonballEnv } from '../../envs/pistonball/game.ts';
  import {
    BALL_RADIUS,
    fieldWidth,
    ledgeWidth,
    NOTCH,
    PISTON_WIDTH,
    pistonMiddle,
    type Layout,
  } from '../../envs/pistonball/table.ts';
  import type { PictureProps } from '../picture-props.ts';

  const { task, steps }: PictureProps = $props();

  const ABOVE = 180;
  const BELOW = 30;

  const layout = $derived(task as Layout);
  const count = $derived(layout.notches.length);
  let shown = $state.raw<PistonballEnv>();

  $effect(() => {
    const game = new PistonballEnv(Infinity);
    const actions = steps.map(({ action }) => action);
    let isCurrent = true;
    void game.reset(layout).then(() => {
      if (!isCurrent) return;
      for (const action of actions) game.step(action);
      shown = game;
    });
    return () => (isCurrent = false);
  });
</script>

<figure>
  <svg viewBox="-8 {-ABOVE} {fieldWidth(count) + 16} {ABOVE + BELOW}" role="img" aria-label="The pistons and the ball">
    <rect class="goal" x="-8" y={-ABOVE} width="8" height={ABOVE + BELOW} />
    <rect class="wall" x={fieldWidth(count)} y={-ABOVE} width="8" height={ABOVE + BELOW} />
    <rect class="wall" width={ledgeWidth(count)} height={BELOW} />
    {#if shown}
      {const { x, y, angle } = $derived(shown.table.ball)}
      {#each shown.table.notches as notch, i (i)}
        <g class={{ next: i === shown.agent }} transform="translate({pistonMiddle(i, count)} {-notch * NOTCH})">
          <rect class="wall" x="-4" width="8" height={notch * NOTCH + BELOW} />
          <rect class="head" x={1 - PISTON_WIDTH / 2} width={PISTON_WIDTH - 2} height="18" rx="3" />
          <text y="9">{i + 1}</text>
        </g>
      {/each}
      <g transform="translate({x} {-y}) rotate({(-180 * angle) / Math.PI})">
        <circle class="ball" r={BALL_RADIUS} /><circle class="spot" cx={BALL_RADIUS * 0.6} r="6" />
      </g>
    {/if}
  </svg>
  <figcaption class="note">Round {Math.ceil(steps.length / count)} · the goal is the left wall</figcaption>
</figure>

<style>
  figure {
    margin: 0;
    padding: 0.6rem;
    border-radius: 0.6rem;
    background: var(--sunken);
    text-align: center;
  }
  svg {
    width: 100%;
    max-height: 14rem;
  }
  .goal,
  .next .head {
    fill: var(--accent);
  }
  .wall {
    fill: color-mix(in srgb, var(--muted) 45%, transparent);
  }
  .head {
    fill: var(--muted);
  }
  .ball {
    fill: var(--loss);
  }
  .spot,
  text {
    fill: var(--card);
  }
  text {
    font-size: 12px;
    font-weight: 650;
    text-anchor: middle;
    dominant-baseline: central;
  }
</style>
