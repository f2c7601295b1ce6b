<script lang="ts">
  import { AlfworldEnv } from '../../envs/alfworld/engine.ts';
  import { heldItem, type Game } from '../../envs/alfworld/game.ts';
  import { floorPlan, outlineOf } from './floor-plan.ts';

  interface Props {
    game: Game;
    /** Taken so far. */
    actions: string[];
    /** Whether to mark the wanted item where the player has not looked. */
    revealed?: boolean;
  }
  const { game, actions, revealed = false }: Props = $props();

  const plan = $derived(floorPlan(game.receptacles.length));

  /** The state after the actions, and the receptacles walked to on the way. */
  const { now, route } = $derived.by(() => {
    const env = new AlfworldEnv(Infinity);
    env.reset(game);
    const walks = actions.filter((action) => env.step(action).valid && action.startsWith('go to '));
    return {
      now: env.game,
      route: walks.map((walk) => game.receptacles.findIndex(({ name }) => walk === `go to ${name}`)),
    };
  });

  const trail = $derived([
    { x: plan.floor.width / 2, y: plan.floor.height / 2 },
    ...route.map((index) => plan.spots[index].stand),
  ]);
  const agent = $derived(trail[trail.length - 1]);
  const held = $derived(heldItem(now));
  const caption = $derived(
    [
      route.length ? `At ${game.receptacles[route[route.length - 1]].name}` : 'In the middle of the room',
      held && `holding ${[...held.conditions, held.name].join(' ')}`,
    ]
      .filter(Boolean)
      .join(', '),
  );

  const holds = (index: number, type: string): boolean =>
    now.items.some((item) => item.type === type && item.places.includes(index));
</script>

<figure>
  <svg viewBox="-4 -4 {plan.floor.width + 8} {plan.floor.height + 8}" role="img" aria-label="The room. {caption}.">
    {#each now.receptacles as { name, type, location, openable, open }, index (index)}
      {const { width, height } = $derived(plan.tile)}
      {const visible = $derived(revealed || (route.includes(index) && (open || !openable)))}
      {const zoom = $derived(Math.min(1.2, width / 30, height / 28))}
      <g
        class={{
          visited: route.includes(index),
          here: location === now.location,
          target: type === game.goal.target || (visible && holds(index, game.goal.target)),
        }}
        transform="translate({plan.spots[index].x} {plan.spots[index].y})"
      >
        <title>{name}</title>
        <rect x={-width / 2} y={-height / 2} {width} {height} rx="7" />
        <path d={outlineOf(type)} transform="translate(0 -12) scale({zoom}) translate(-12 -12)" />
        <text y="23" textLength={name.length * 7.4 > width - 6 ? width - 6 : undefined} lengthAdjust="spacingAndGlyphs">
          {name}
        </text>
        {#if open}<text class="door" x={-width / 2 + 6} y={-height / 2 + 15}>open</text>{/if}
        {#if visible && holds(index, game.goal.item)}<circle
            class="item"
            cx={width / 2 - 9}
            cy={-height / 2 + 9}
            r="6"
          />{/if}
      </g>
    {/each}
    <polyline points={trail.map(({ x, y }) => `${x},${y}`).join(' ')} />
    <g class="agent" style:transform="translate({agent.x}px, {agent.y}px)">
      <circle r="12" />
      <path d="M-4 -3v1M4 -3v1M-4 4q4 3 8 0" />
      {#if held}<circle class={['item', { other: held.type !== game.goal.item }]} cx="12" cy="9" r="6" />{/if}
    </g>
  </svg>
  <figcaption class="row spread note">
    <span>{caption}</span>
    <span><i class="dot"></i> {game.goal.item} <i class="box"></i> {game.goal.target}</span>
  </figcaption>
</figure>

<style>
  figure {
    margin: 0;
  }
  svg {
    display: block;
    width: 100%;
    margin-bottom: 0.3rem;
    border-radius: 0.7rem;
    background: var(--sunken);
  }
  rect {
    fill: var(--card);
    stroke: var(--line);
  }
  path {
    fill: none;
    stroke: var(--muted);
    stroke-width: 1.5;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  text {
    fill: var(--text);
    font-size: 14px;
    text-anchor: middle;
  }
  .door {
    fill: var(--muted);
    font-size: 11px;
    text-anchor: start;
  }
  .visited rect {
    fill: color-mix(in srgb, var(--accent) 9%, var(--card));
  }
  .here rect {
    fill: color-mix(in srgb, var(--accent) 26%, var(--card));
  }
  .target rect {
    stroke: var(--gold);
    stroke-width: 2;
    stroke-dasharray: 5 3;
  }
  polyline {
    fill: none;
    stroke: var(--accent);
    stroke-width: 2;
    stroke-linejoin: round;
    opacity: 0.35;
  }
  .agent {
    fill: var(--accent);
    transition: transform 0.3s ease-out;
  }
  .agent path {
    stroke: var(--on-accent);
    stroke-width: 2;
  }
  .item {
    fill: #ffc233;
    stroke: #7a5600;
    stroke-width: 1.5;
  }
  .item.other {
    fill: var(--card);
    stroke: var(--muted);
  }
  figcaption {
    row-gap: 0;
  }
  i {
    display: inline-block;
    width: 0.7rem;
    height: 0.7rem;
  }
  .dot {
    border: 1px solid #7a5600;
    border-radius: 50%;
    background: #ffc233;
  }
  .box {
    margin-left: 0.5rem;
    border: 1.5px dashed var(--gold);
  }
</style>
