<script lang="ts">
  import { ScienceWorldEnv } from '../../envs/scienceworld/game.ts';
  import type { House } from '../../envs/scienceworld/house.ts';
  import type { ScienceSettings } from '../../envs/scienceworld/index.ts';
  import type { Experiment } from '../../envs/scienceworld/tasks.ts';
  import { HALLWAY, INVENTORY, SIDE_ROOMS, type Thing } from '../../envs/scienceworld/things.ts';
  import { nameOf, stateOf } from '../../envs/scienceworld/wording.ts';
  import type { PictureProps } from '../picture-props.ts';
  import { replayed } from './replay.svelte.ts';

  const { env, task, steps, revealed }: PictureProps = $props();

  const game = replayed(() => ({
    world: new ScienceWorldEnv(env as ScienceSettings),
    task: task as Experiment,
    steps,
  }));
  const COLD = 5;
  const HOT = 35;
</script>

{#snippet things(house: House, place: string)}
  {#each house.in(place) as thing, i (i)}{@render one(house, thing)}{/each}
{/snippet}

{#snippet one(house: House, thing: Thing)}
  {const state = $derived(stateOf(house, thing))}
  {const linked = $derived(house.linkedTo(thing))}
  {const heat = $derived(!revealed ? '' : thing.temperature < COLD ? 'cold' : thing.temperature > HOT ? 'hot' : '')}
  <span class={['thing', heat, { focus: thing === house.focus, on: state === 'on' }]}>
    {nameOf(thing)}
    {#if state && state !== 'off'}<i>{state}</i>{/if}
    {#if heat}<i>{Math.round(thing.temperature)} °C</i>{/if}
    {#if thing.circuit === 'wire' && linked.length > 0}<i>{linked.map(nameOf).join(' – ')}</i>{/if}
    {#if thing.holds && (revealed || thing.open !== false)}{@render things(house, thing.name)}{/if}
  </span>
{/snippet}

<div class="lab">
  {#if game.world}
    {const { house, card } = $derived(game.world)}
    <ul aria-label="Rooms">
      {#each [HALLWAY, ...SIDE_ROOMS] as room (room)}
        <li
          class={{ hallway: room === HALLWAY, shut: room !== HALLWAY && !house.openDoors.has(room) }}
          aria-current={room === house.room}
        >
          {room}
        </li>
      {/each}
    </ul>
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (a room that scrolls must be reachable by keyboard) -->
    <div class="room" role="group" aria-label="In the {house.room}" tabindex="0">
      {@render things(house, house.room)}
    </div>
    <p class="row">
      <span class="note">Carrying{house.in(INVENTORY).length === 0 ? ' nothing' : ''}</span>{@render things(
        house,
        INVENTORY,
      )}
      <b>Score {String(card.score).replace('-', '−')}</b>
    </p>
  {/if}
</div>

<style>
  .lab {
    display: grid;
    grid-template-rows: auto minmax(0, 1fr) auto;
    gap: 0.4rem;
    height: 15.5rem;
    font-size: 0.82rem;
  }
  ul {
    display: grid;
    grid-template-columns: repeat(3, 1fr);
    gap: 2px;
    text-align: center;
  }
  li {
    padding: 0.2rem;
    border: 1px dashed var(--line);
    border-radius: 0.3rem;
  }
  .hallway {
    grid-area: 2 / 1 / 3 / -1;
  }
  .shut {
    border-style: solid;
    background: var(--sunken);
    color: var(--muted);
  }
  li[aria-current='true'] {
    border-color: transparent;
    background: var(--accent);
    color: var(--on-accent);
    font-weight: 650;
  }
  .room,
  .thing {
    display: flex;
    flex-wrap: wrap;
    align-content: start;
    align-items: center;
    gap: 0.3rem;
  }
  .room {
    padding: 0.5rem;
    overflow-y: auto;
    border-radius: 0.6rem;
    background: var(--sunken);
  }
  .thing {
    padding: 0.15rem 0.45rem;
    border: 1px solid var(--line);
    border-radius: 0.45rem;
    background: var(--card);
  }
  .on {
    background: var(--gold-wash);
  }
  .hot {
    background: color-mix(in srgb, var(--loss) 25%, var(--card));
  }
  .cold {
    background: color-mix(in srgb, var(--gain) 20%, var(--card));
  }
  .focus {
    box-shadow: 0 0 0 2px var(--text);
  }
  p {
    min-height: 1.7rem;
  }
  b {
    margin-left: auto;
  }
</style>
