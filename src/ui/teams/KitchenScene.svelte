<script lang="ts">
  import { createOvercooked, type OvercookedSettings } from '../../envs/overcooked/index.ts';
  import type { Item } from '../../envs/overcooked/rules.ts';
  import { CHEFS } from '../../envs/overcooked/wording.ts';
  import type { PictureProps } from '../picture-props.ts';

  const { env, steps }: PictureProps = $props();

  const SIZE = 40;
  const AHEAD = { north: [0, -1], south: [0, 1], east: [1, 0], west: [-1, 0] };
  const COLOURS = ['#3b76e8', '#1f9d63'];

  const shift = $derived(env as OvercookedSettings);
  const {
    kitchen,
    state: now,
    ticks,
    delivered,
  } = $derived.by(() => {
    const game = createOvercooked(shift);
    game.reset();
    for (const { action } of steps) game.step(action);
    return game;
  });

  function centre(cell: number): string {
    const [x, y] = kitchen.placeOf(cell).map((place) => (place + 0.5) * SIZE);
    return `translate(${x}px, ${y}px)`;
  }
</script>

{#snippet onion(x: number, y: number, r: number)}<circle class="onion" cx={x} cy={y} {r} />{/snippet}

{#snippet thing(name: Item['name'])}
  {#if name === 'dish' || name === 'soup'}
    <circle class="dish" r="8" /><circle class={name === 'soup' ? 'broth' : 'dish'} r="5" />
  {:else}{@render onion(0, 0, 6)}{/if}
{/snippet}

<figure>
  <svg viewBox="0 0 {kitchen.width * SIZE} {kitchen.rows.length * SIZE}" role="img" aria-label="The kitchen">
    {#each kitchen.tiles as tile, cell (cell)}
      {const item = $derived(now.items.get(cell))}
      <g style:transform={centre(cell)}>
        {#if tile !== 'floor'}<rect class="counter" x="-19" y="-19" width="38" height="38" rx="4" />{/if}
        {#if tile === 'onion'}
          {@render onion(-6, 5, 6)}{@render onion(6, 5, 6)}{@render onion(0, -5, 6)}
        {:else if tile === 'dish'}
          {#each [4, 0, -4] as y (y)}<circle class="dish" cy={y} r="10" />{/each}
        {:else if tile === 'hatch'}
          <rect class="hatch" x="-16" y="-9" width="32" height="18" rx="4" /><text>serve</text>
        {:else if tile === 'pot'}
          <circle class="pot" r="15" />
          {#if item?.name === 'soup' && item.left !== undefined}
            <circle class="broth" r="12" /><text>{item.left || '✓'}</text>
          {:else if item?.name === 'soup'}
            {#each item.ingredients.keys() as i (i)}{@render onion([-5, 5, 0][i], [3, 3, -5][i], 4.5)}{/each}
          {/if}
        {:else if item}{@render thing(item.name)}{/if}
      </g>
    {/each}
    {#each now.chefs as { cell, facing, holding }, i (i)}
      {const [x, y] = $derived(AHEAD[facing])}
      <g class="chef" style:transform={centre(cell)}>
        <circle cx={13 * x} cy={13 * y} r="4" fill={COLOURS[i]} />
        <circle r="12" fill={COLOURS[i]} /><text class="initial">{CHEFS[i][0]}</text>
        {#if holding}<g transform="translate({14 * x} {14 * y}) scale(0.8)">{@render thing(holding.name)}</g>{/if}
      </g>
    {/each}
  </svg>
  <figcaption class="note">Tick {ticks} of {shift.horizon} · {delivered} of {shift.soups} soups</figcaption>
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
    height: 14rem;
  }
  .counter {
    fill: light-dark(#d9cdb8, #4a4438);
  }
  .onion {
    fill: #e9b949;
    stroke: #8a6212;
  }
  .dish {
    fill: #fff;
    stroke: #9aa1ad;
  }
  .broth {
    fill: #f0a04b;
  }
  .pot {
    fill: #2b303a;
    stroke: #8b93a1;
    stroke-width: 2;
  }
  .hatch {
    fill: #fff1c7;
  }
  text {
    fill: #191d25;
    font-size: 9px;
    font-weight: 700;
    text-anchor: middle;
    dominant-baseline: central;
  }
  .initial {
    fill: #fff;
    font-size: 12px;
  }
  .chef {
    transition: transform 0.2s;
  }
</style>
