<script lang="ts">
  import { untrack } from 'svelte';
  import { alfworld, GAME_FILES, type AlfworldSettings } from '../../envs/alfworld/index.ts';
  import { ROOM_SIZES } from '../../envs/alfworld/generator.ts';
  import { sceneOf } from '../scenes.ts';
  import { games } from '../state/games.svelte.ts';
  import AgentAccess from './AgentAccess.svelte';
  import Choice from './Choice.svelte';
  import RealGames from './RealGames.svelte';
  import Results from './Results.svelte';
  import { READY_MADE, watching, type Player } from './watching.svelte.ts';
  import WorkStatus from './WorkStatus.svelte';

  const READY_MADE_OPTIONS: { value: Player; label: string; detail: string }[] = [
    {
      value: 'ready-made',
      label: 'The ready-made agent',
      detail: `It learned from reward alone, in generated ALFWorld rooms (${READY_MADE['ready-made']}).`,
    },
    {
      value: 'text',
      label: 'The agent that writes',
      detail: `It reads the game’s whole text, and has no list of commands (${READY_MADE.text}).`,
    },
    { value: 'imitator', label: 'The imitator', detail: `It copied a scripted player (${READY_MADE.imitator}).` },
  ];

  const { offered, run, env, isReal, showing, next, work, isOutdated } = $derived(watching);
  const rooms = $derived(env.name === alfworld.name ? (env as AlfworldSettings) : undefined);
  const hasTasks = $derived(!isReal || games.loaded.length > 0);
  const tasksName = $derived(isReal ? 'real games' : rooms ? 'generated rooms' : 'held-out tasks');
  const player = $derived(
    run
      ? `run ${run.title}, at iteration ${showing?.iteration}`
      : READY_MADE_OPTIONS.find(({ value }) => value === watching.shipped)!.label.toLowerCase(),
  );

  const roomsText = ({ size, kinds }: AlfworldSettings): string =>
    size === 'surveyed' || size === 'mixed'
      ? `rooms that follow the real games’ statistics, with ${new Set(kinds).size} of the 6 task types`
      : `rooms of ${ROOM_SIZES[size].receptacles.join(' to ')} receptacles, with ${new Set(kinds).size} of the 6 task types`;

  const agents = $derived.by(() => {
    if (!offered) return READY_MADE_OPTIONS;
    const own = offered.config.env;
    const place = own.name === alfworld.name ? `, in generated ${roomsText(own as AlfworldSettings)}` : '';
    const detail = `Trained with ${offered.card.detail}${place}.`;
    return [{ value: 'run' as const, label: `Run ${offered.title}`, detail }, ...READY_MADE_OPTIONS];
  });

  const taskSets = $derived([
    {
      value: 'held-out' as const,
      label: rooms ? 'Generated rooms' : 'Held-out tasks',
      detail: rooms
        ? `Held-out rooms like those of its training, with ${rooms.maxSteps} steps each.`
        : (sceneOf(env).success ?? 'The tasks that its evaluations play.'),
    },
    ...(rooms
      ? [
          {
            value: 'real' as const,
            label: 'Real games',
            detail: `ALFWorld’s own game files, with ${GAME_FILES.maxSteps} steps each. You have loaded ${games.loaded.length}.`,
          },
        ]
      : []),
  ]);

  const sizes = $derived(games.loaded.map(({ game }) => game.receptacles.length));
  const mostInTraining = $derived(
    rooms && rooms.size !== 'surveyed' && rooms.size !== 'mixed' ? ROOM_SIZES[rooms.size].receptacles[1] : Infinity,
  );
  const larger = $derived(sizes.filter((size) => size > mostInTraining).length);

  function choosePlayer(value: Player): void {
    watching.player.current = value;
    if (value === 'run' && offered?.config.env.name !== alfworld.name) games.tasks.current = 'held-out';
  }

  $effect(() => {
    void [watching.key, isReal && games.loaded];
    untrack(() => watching.follow());
  });
</script>

<div class="stack">
  <section class="card" aria-label="Who plays what">
    <div class="choices">
      <Choice legend="Agent" options={agents} chosen={run ? 'run' : watching.shipped} choose={choosePlayer} />
      <Choice
        legend="Tasks"
        options={taskSets}
        chosen={games.tasks.current}
        choose={(value) => (games.tasks.current = value)}
      />
    </div>
    {#if isReal}
      <RealGames />
      {#if run && larger > 0}
        <p class="notice">
          This agent may lose here. It never saw a room of more than {mostInTraining} receptacles, and {larger} of these
          {sizes.length} games {larger === 1 ? 'has' : 'have'} more, up to {Math.max(...sizes)}. The ready-made agent
          was trained in rooms of real size.
        </p>
      {/if}
    {/if}
    {#if run}<AgentAccess {run} />{/if}
    {#if hasTasks && !showing && !work.busy}
      <div>
        <button class="primary" onclick={() => watching.play()}>
          Play {isReal ? games.loaded.length : next.end}
          {tasksName}
        </button>
      </div>
    {/if}
    <WorkStatus {work} />
  </section>

  {#if showing}
    {#key watching.key}
      <Results {env} {showing} caption="Played by {player}, on {tasksName}.">
        {#if isOutdated}
          <button class="small" disabled={work.busy} onclick={() => watching.play()}>
            Play again, at iteration {run?.savedIteration}
          </button>
        {:else if !isReal && next.end > next.first}
          <button class="small" disabled={work.busy} onclick={() => watching.play()}>
            Play {next.end - next.first} more
          </button>
        {/if}
      </Results>
    {/key}
  {/if}
</div>

<style>
  .choices {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(30rem, 100%), 1fr));
    gap: 0.8rem 1.5rem;
  }
</style>
