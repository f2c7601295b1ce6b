<script lang="ts">
  import { silentShare } from '../../algorithms/credit/diagnostics.ts';
  import { percent } from '../../core/format.ts';
  import { policyKind, warmStepsOf } from '../../training/config/roles.ts';
  import { sceneOf } from '../scenes.ts';
  import { settings } from '../state/settings.svelte.ts';
  import { runColour } from '../state/theme.svelte.ts';
  import { training } from '../state/training.svelte.ts';
  import SuccessChart from './SuccessChart.svelte';

  const [first, last] = $derived([training.current?.heldOut[0], training.current?.heldOut.at(-1)]);
  const scene = $derived(sceneOf(settings.usable.env));
  const isCold = $derived(training.current && warmStepsOf(training.current.config) === 0);
  const start = $derived(isCold ? 'at the start' : 'after the warm start');
  const tested = $derived.by(() => {
    const [count, all] = [last?.outcome.tasks, last?.outcome.sampledFrom].map((some) => some?.toLocaleString('en'));
    if (all) return `a seeded sample of ${count} of the ${all} held-out tasks`;
    return count ? `the ${count} held-out tasks` : 'held-out tasks';
  });
  const silent = $derived.by(() => {
    const { current } = training;
    if (!current || current.kind === 'chat' || !last || last.outcome.success > 0.5) return 0;
    return silentShare(last.outcome.success, current.config.rollout.groupSize);
  });
  const invitations = $derived({
    tiny: [
      scene.invitation,
      warmStepsOf(settings.usable) > 0
        ? 'It copies a scripted player for a few seconds, then learns from its own wins and losses. All of it happens in this tab.'
        : 'It starts from nothing, and learns from its own wins and losses, in this tab.',
    ],
    pretrained: [
      'Teach a real language model.',
      'It is downloaded once, and a small adapter learns from its wins and losses, in this tab.',
    ],
    chat: ['Watch a chat model play.', 'It reads the game’s text, thinks, and acts. Only its instructions can change.'],
  });
  const [invitation, promise] = $derived(invitations[policyKind(settings.draft)]);
  const iterations = $derived(
    training.runs.length
      ? Math.max(...training.runs.map((run) => (run.ending ? run.metrics.length : run.expectedIterations)))
      : (settings.checked.config?.iterations ?? 0),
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
      {#if silent >= 0.5}
        <p class="note" data-testid="silent">
          At that rate, at least {percent(silent)} of the groups would win or lose together, and give GRPO no signal. A larger
          group or a longer warm start helps.
        </p>
      {/if}
      {#if !isCold && first?.outcome.success === 1}
        <p class="note">That left nothing to learn. To watch RL do it, set the warm start’s steps to 0.</p>
      {/if}
      {#if scene.success}<p class="note">{scene.success}</p>{/if}
    </div>
    {#if last}<p class="figure" data-testid="success">{percent(last.outcome.success)}</p>{/if}
  </div>

  <div class="chart">
    <SuccessChart runs={training.runs} {iterations} />
    {#if training.runs.length === 0}
      <p class="invitation">
        <strong>{invitation}</strong>
        {promise}
        {#if !settings.controls}<span class="lesson">
            New to this? <a href="#lessons">Start with a lesson</a>.
          </span>{/if}
      </p>
    {/if}
  </div>

  {#if training.runs.length > 0}
    <ul aria-label="Runs">
      {#each training.runs as run (run.id)}
        {const outcome = $derived(run.heldOut.at(-1)?.outcome)}
        <li>
          <i style:background={runColour(run.id)}></i>
          <strong>{run.title}</strong>
          <span class="note">{run.card.detail}</span>
          {#if run === training.agent?.run}<button class="small" onclick={() => training.download()}>
              Download
            </button>{/if}
          {#if run !== training.current}
            <button
              class="small"
              aria-label="Remove run {run.title} from the chart"
              onclick={() => training.forget(run)}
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
