<!-- Chooses what a person plays: the selected run's environment, the next run's, or the real game in the address. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { EnvSettings } from '../../core/env.ts';
  import { alfworld, type AlfworldSettings } from '../../envs/alfworld/index.ts';
  import { isOpenEnv } from '../../envs/openenv.ts';
  import { isPluginEnv } from '../../envs/plugin.ts';
  import { environmentNamed } from '../../envs/registry.ts';
  import PlayRoom from '../alfworld/PlayRoom.svelte';
  import PlayPlugin from '../components/PlayPlugin.svelte';
  import PlayText from '../components/PlayText.svelte';
  import { games } from '../state/games.svelte.ts';
  import { route } from '../state/route.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import Choice from './Choice.svelte';
  import { handMoves } from './moves.svelte.ts';
  import { RunChoice } from './run-choice.svelte.ts';

  const source = new RunChoice('environment by hand', ['run', 'draft']);

  /** What was read from files is too large to compare, so its name stands for it. */
  function keyOf(env: EnvSettings): string {
    const content = environmentNamed(env.name).content ?? [];
    return JSON.stringify(env, (name, value) => (value && content.includes(name) ? (value.source ?? true) : value));
  }

  const real = $derived(games.loaded[Number(route.get('game') ?? NaN)]);
  const run = $derived(source.current === 'run' ? runs.selected : undefined);
  const key = $derived(real ? JSON.stringify(real.game) : (run?.id ?? keyOf(settings.usable.env)));
  // A change to any other setting must not end the game.
  const game = $derived.by(() => {
    void (run ?? [settings.files, settings.ownCode]);
    return { moves: handMoves(key), config: untrack(() => run?.config ?? settings.usable) };
  });

  const options = $derived(
    [
      real && { value: 'game' as const, label: 'A real ALFWorld game', detail: real.path },
      runs.selected && {
        value: 'run' as const,
        label: `The environment of run ${runs.selected.title}`,
        detail: `${runs.selected.config.env.name}, with ${runs.selected.card.detail}`,
      },
      {
        value: 'draft' as const,
        label: 'The environment of the next run',
        detail: `${settings.usable.env.name}, with ${settings.summary}`,
      },
    ].flatMap((option) => option ?? []),
  );

  function choose(value: 'game' | 'run' | 'draft'): void {
    if (value === 'game') return;
    source.current = value;
    route.go('play');
  }
</script>

<div class="stack">
  {#if options.length > 1}<Choice
      legend="What you play"
      {options}
      chosen={real ? 'game' : run ? 'run' : 'draft'}
      {choose}
    />{/if}
  {#key game}
    {const { config, moves } = $derived(game)}
    {#if real}<PlayRoom rooms={real.game} {moves} />
    {:else if config.env.name === alfworld.name}<PlayRoom rooms={config.env as AlfworldSettings} {moves} />
    {:else if isPluginEnv(config.env)}
      <PlayPlugin {config}>{#snippet children(create)}<PlayText {config} {moves} {create} />{/snippet}</PlayPlugin>
    {:else if isOpenEnv(config.env)}
      <p class="card"><span>A server’s environment is played by hand with <code>gymlet play openenv</code>.</span></p>
    {:else}<PlayText {config} {moves} />{/if}
  {/key}
</div>
