<script lang="ts">
  import { percent } from '../../core/format.ts';
  import type { Config } from '../../training/config/config.ts';
  import { policyKind, warmStepsOf } from '../../training/config/roles.ts';
  import { describeStage } from '../../training/curriculum.ts';
  import { sceneOf } from '../scenes.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import { runs } from '../state/runs.svelte.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { runColour } from '../state/theme.svelte.ts';
  import SuccessChart from './SuccessChart.svelte';

  const { run, config }: { run?: RunRecord; config: Config } = $props();

  const charted = $derived(!run ? [] : runs.charted.includes(run) ? runs.charted : [...runs.charted, run]);
  const first = $derived(run?.heldOut[0]);
  const last = $derived(run?.heldOut.at(-1));
  const scene = $derived(sceneOf(config.env));
  const isCold = $derived(run && warmStepsOf(config) === 0);
  const start = $derived(isCold ? 'at the start' : 'after the warm start');
  const tested = $derived.by(() => {
    const [count, all] = [last?.outcome.tasks, last?.outcome.sampledFrom].map((some) => some?.toLocaleString('en'));
    if (all) return `a seeded sample of ${count} of the ${all} held-out tasks`;
    return count ? `the ${count} held-out tasks` : 'held-out tasks';
  });
  const stage = $derived(run?.metrics.at(-1)?.stage);
  const invitations = $derived({
    tiny: [
      scene.invitation,
      warmStepsOf(config) > 0
        ? config.env.name === 'own-task'
          ? 'It learns your answers for as long as that helps, and then from its own wins and losses, in this tab.'
          : 'It copies a scripted player for a few seconds, then learns from its own wins and losses. All of it happens in this tab.'
        : settings.from
          ? 'It goes on from another run’s weights, and learns from its own wins and losses, in this tab.'
          : 'It starts from nothing, and learns from its own wins and losses, in this tab.',
    ],
    pretrained: [
      'Teach a real language model.',
      'It is downloaded once, and a small adapter learns from its wins and losses, in this tab.',
    ],
    chat: ['Watch a chat model play.', 'It reads the game’s text, thinks, and acts. Only its instructions can change.'],
  });
  const [invitation, promise] = $derived(invitations[policyKind(config)]);
  const iterations = $derived(
    charted.length
      ? Math.max(...charted.map((some) => (some.isLive ? some.expectedIterations : some.metrics.length)))
      : config.budget.steps || config.budget.episodes
        ? Math.min(config.iterations, 100)
        : config.iterations,
  );
</script>

<section class="card" aria-labelledby="success-title">
  <div class="row spread head">
    <div>
      <h2 id="success-title">Success rate</h2>
      <p class="note">
        {#if first && first === last}
          On {tested}, {start}.
        {:else if first && last}
          On {tested}, at iteration {last.iteration}. It was
          <span data-testid="success-before">{percent(first.outcome.success)}</span>
          {start}.
        {:else}
          On held-out tasks, by iteration.
        {/if}
      </p>
      {#if last?.outcome.score !== undefined}<p class="note">
          The team’s mean score is {Number(last.outcome.score.toFixed(2))}.
        </p>{/if}
      {#if stage}<p class="note" data-testid="stage">{describeStage(config, stage)}.</p>{/if}
      {#if !isCold && first?.outcome.success === 1}
        <p class="note">That left nothing to learn. To watch RL do it, set the warm start’s steps to 0.</p>
      {/if}
      {#if scene.success}<p class="note">{scene.success}</p>{/if}
    </div>
    {#if last}<p class="figure" data-testid="success">{percent(last.outcome.success)}</p>{/if}
  </div>

  <div class="chart">
    <SuccessChart runs={charted} {iterations} staged={run} />
    {#if charted.length === 0}
      <p class="invitation">
        <strong>{invitation}</strong>
        {promise}
        {#if !settings.controls}<span class="lesson">
            New to this? <a href="#lessons">Start with a lesson</a>.
          </span>{/if}
      </p>
    {/if}
  </div>

  {#if charted.length > 0}
    <ul aria-label="Runs">
      {#each charted as some, place (some.id)}
        {const outcome = $derived(some.heldOut.at(-1)?.outcome)}
        <li aria-current={some === run}>
          <i style:background={runColour(place)}></i>
          <strong>{some.title}</strong>
          <span class="note">{some.card.detail}</span>
          {#if some !== run}
            <button class="small" aria-label="Select run {some.title}" onclick={() => runs.select(some.id)}>
              Select
            </button>
            <button
              class="small"
              aria-label="Remove run {some.title} from the chart"
              onclick={() => runs.removeFromChart(some.id)}
            >
              Remove
            </button>
          {/if}
          <b>{outcome ? percent(outcome.success) : '–'}</b>
        </li>
      {/each}
    </ul>
    <p class="note">
      Bold lines are held-out tasks. Thin lines are the episodes played for learning, which explore more.
      {#if stage}Dashed lines mark the stages of the curriculum, whose tasks may be easier than the held-out ones.{/if}
    </p>
  {/if}
</section>

<style>
  .head {
    flex-wrap: nowrap;
    align-items: start;
  }
  .chart {
    position: relative;
  }
  .invitation {
    position: absolute;
    top: 44%;
    left: 53%;
    width: min(28rem, 76%);
    padding: 0.8rem;
    background: var(--card);
    color: var(--muted);
    text-align: center;
    text-wrap: balance;
    translate: -50% -50%;
  }
  .invitation strong {
    display: block;
    margin-bottom: 0.3rem;
    color: var(--text);
    font-size: 1.25rem;
    letter-spacing: -0.02em;
  }
  .lesson {
    display: block;
    margin-top: 0.3rem;
  }
  li {
    display: flex;
    align-items: center;
    gap: 0.6rem;
    min-height: 2.3rem;
    border-top: 1px solid var(--line);
  }
  li strong {
    font-weight: 600;
    overflow-wrap: anywhere;
  }
  li span {
    flex: 1;
    min-width: 0;
    overflow-wrap: anywhere;
  }
  li b {
    min-width: 2.6rem;
    font-weight: 650;
    text-align: right;
  }
  i {
    flex: none;
    width: 0.75rem;
    height: 0.75rem;
    border-radius: 50%;
  }
  @media (max-width: 520px) {
    .invitation {
      left: 55%;
      padding: 0.2rem;
      font-size: 0.85rem;
    }
    .invitation strong {
      font-size: 1.05rem;
    }
    li {
      flex-wrap: wrap;
      gap: 0 0.6rem;
      padding-block: 0.3rem;
    }
    li strong {
      flex: 1;
    }
    li span {
      flex-basis: 100%;
      order: 1;
    }
  }
</style>
