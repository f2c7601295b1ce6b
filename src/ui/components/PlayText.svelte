<script lang="ts">
  import { untrack } from 'svelte';
  import { range } from '../../core/arrays.ts';
  import type { Env, EnvSettings, StepResult } from '../../core/env.ts';
  import type { Step } from '../../core/episode.ts';
  import { messageOf } from '../../core/errors.ts';
  import { Random } from '../../core/random.ts';
  import { environmentNamed, scriptedPlayerOf } from '../../envs/registry.ts';
  import { sceneOf, teamOf } from '../scenes.ts';
  import ScenePicture from './ScenePicture.svelte';
  import { handEnv } from '../state/hand-env.ts';
  import { HandOracle } from '../state/oracle.svelte.ts';
  import { route } from '../state/route.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import StepList from './StepList.svelte';

  /** For an environment that lives elsewhere. */
  const { create }: { create?: () => Env } = $props();

  let seed = $state(Math.floor(Math.random() * 1e6));
  let typed = $state('');
  let fault = $state<string>();
  const oracle = new HandOracle();

  // As text, so that a change to any other setting does not end the game. What was read from files is too large for that.
  const chosen = $derived.by(() => {
    const { env: whole } = settings.usable;
    const content = environmentNamed(whole.name).content ?? [];
    return JSON.stringify(whole, (key, value) => (content.includes(key) ? true : value));
  });
  const env = $derived.by((): EnvSettings => {
    void [chosen, settings.files];
    return untrack(() => settings.usable.env);
  });
  const task = $derived(environmentNamed(env.name).task(env, 'heldOut', seed));
  const team = $derived(teamOf(env));
  /** Which agent the person plays, while the script plays the others. -1 is all of them. */
  let seat = $derived(team ? 0 : -1);
  const round = $derived({ task, seat });
  let actions: string[] = $derived(round && []);
  const { headline, isOpen } = $derived(sceneOf(env));

  async function replay(taken: string[]) {
    const world = create?.() ?? handEnv(env, oracle);
    const started = task;
    const opening = await world.reset(started);
    const partners = range(team?.length ?? 0).map((i) => scriptedPlayerOf(env, new Random(i)));
    const steps = [] as Pick<Step, 'agent' | 'action' | 'observation' | 'milestone'>[];
    const waiting = [...taken];
    let last: StepResult | undefined;
    while (!last?.done && !last?.truncated) {
      const { agent = 0, ...seen } = last?.observation ?? opening;
      const action = seat < 0 || agent === seat ? waiting.shift() : partners[agent](seen);
      if (action === undefined) break;
      last = await world.step(action);
      steps.push({ agent, action, observation: last.observation.text, milestone: last.milestone });
    }
    return { task: started, opening, steps, last };
  }

  let game = $state.raw<Awaited<ReturnType<typeof replay>>>();
  $effect(() => {
    // A chat model may have the first word, and must not be fetched for a view that nobody has opened.
    if (route.view !== 'play') return;
    const taken = actions;
    replay(taken).then(
      (played) => taken === actions && (game = played),
      (error) => {
        fault = messageOf(error);
        // The question goes back to its field, unanswered.
        if (taken.length > 0) {
          typed = taken.at(-1)!;
          actions = taken.slice(0, -1);
        }
      },
    );
  });

  const over = $derived(game?.last?.done || game?.last?.truncated);
  const offered = $derived(over ? [] : ((game?.last?.observation ?? game?.opening)?.actions ?? []));
  const matching = $derived(offered.filter((action) => action.toLowerCase().includes(typed.trim().toLowerCase())));

  const writes = $derived(game?.opening.actions.length === 0);
  const rules = $derived(environmentNamed(env.name).briefing(env));

  function act(action: string): void {
    if (oracle.activity) return;
    if (!over && action.trim()) actions = [...actions, action.trim()];
    typed = '';
    fault = undefined;
  }
</script>

{#if game?.task === task}
  <div class="columns">
    <section class="card" aria-labelledby="play-text-title">
      <div class="row spread">
        <h2 id="play-text-title">
          {team || isOpen ? headline({ intro: game.opening.text, task }, env) : game.opening.text}
        </h2>
        {#if team}
          <select aria-label="Who you play" bind:value={seat}>
            {#each team as name, i (name)}<option value={i}>Play {name}, with scripted partners</option>{/each}
            <option value={-1}>Play everybody</option>
          </select>
        {/if}
        <button class="small" onclick={() => (seed = Math.floor(Math.random() * 1e6))}>New task</button>
      </div>
      <ScenePicture {env} {task} intro={game.opening.text} steps={game.steps} revealed={over} {act} />
      <p aria-live="polite" class={{ note: isOpen }}>
        {#if over}<strong>{game.last?.success ? 'You won.' : 'You lost.'}</strong>{/if}
        {game.last?.observation.text ?? (team || isOpen ? game.opening.text : '')}
      </p>
      <form class="row" onsubmit={(event) => (event.preventDefault(), act(typed))}>
        {#if writes}<textarea aria-label="Your move" placeholder="Write your answer" bind:value={typed}></textarea>
        {:else}<input
            type="text"
            aria-label="Your move"
            placeholder="Type or search"
            maxlength="2000"
            bind:value={typed}
          />{/if}
        <button>Send</button>
      </form>
      {#if oracle.activity}<p class="note">{oracle.activity.text}</p>{/if}
      {#if fault}<p class="alert" role="alert">{fault}</p>{/if}
      <div class="row choices" role="group" aria-label="Choices">
        {#each matching as action (action)}<button class="small" onclick={() => act(action)}>{action}</button>{/each}
      </div>
    </section>
    <section class="card" aria-labelledby="text-log-title">
      <h2 id="text-log-title">Your moves</h2>
      <p class="note">The agent has the same choices. A tiny one reads this text in a shorter form.</p>
      <StepList steps={game.steps} {team} intro={game.opening.text} at={game.steps.length} />
      {#if rules}<details>
          <summary>The rules, as a language model is told them</summary>
          <p class="note rules">{rules}</p>
        </details>{/if}
    </section>
  </div>
{:else if fault}<p class="alert" role="alert">{fault}</p>
{:else if oracle.activity}<p class="note">{oracle.activity.text}</p>{/if}

<style>
  h2,
  p,
  .choices button {
    overflow-wrap: anywhere;
    text-align: left;
  }
  h2,
  .rules {
    white-space: pre-line;
  }
  input,
  textarea {
    flex: 1;
    min-width: 0;
  }
  .choices {
    gap: 0.3rem;
    max-height: 18rem;
    overflow-y: auto;
  }
  strong {
    color: var(--accent);
  }
</style>
