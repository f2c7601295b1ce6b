<script lang="ts">
  import { duration } from '../../core/format.ts';
  import { warmStepsOf } from '../../training/config/roles.ts';
  import { hasSettled } from '../../training/validation.ts';
  import type { RunRecord } from '../state/run-record.svelte.ts';
  import { STATUS_TITLES } from '../state/run-status.ts';

  const { run }: { run: RunRecord } = $props();

  const status = $derived.by(() => {
    const iterations = run.expectedIterations;
    const warmSteps = warmStepsOf(run.config);
    const stall = run.activity?.isStalled ? 'Waiting for the chat server' : undefined;
    const state = ['running', 'stepping'].includes(run.status) ? stall : STATUS_TITLES[run.status];
    if (!run.device && run.heldOut.length === 0 && run.warmSteps === 0) {
      return { headline: run.isLive ? 'Loading' : 'Not begun', detail: state ?? '', share: run.activity?.share ?? 0 };
    }
    if (run.heldOut.length === 0) {
      if (warmSteps === 0) return { headline: 'Measuring', detail: state ?? 'on held-out tasks', share: 0 };
      const { env } = run.config;
      const own = 'demonstrations' in env ? 'demonstrations' : env.name === 'own-task' ? 'answers' : 'scripted player';
      const teacher = { chat: 'chat model', agent: 'teaching agent', script: own }[run.config.warmStart.teacher];
      const doing =
        run.warmSteps < warmSteps && !hasSettled(run.results?.validation?.warmStart)
          ? `Imitating the ${teacher}`
          : 'Measuring on held-out tasks';
      return {
        headline: `Warm start ${run.warmSteps}`,
        detail: `of ${run.results ? 'at most ' : ''}${warmSteps} · ${state ?? doing}`,
        share: run.warmSteps / (warmSteps + 1),
      };
    }
    const left = !run.device
      ? 'Loading'
      : run.secondsLeft === undefined
        ? 'Playing'
        : `${duration(run.secondsLeft)} left`;
    return {
      headline: `Iteration ${run.metrics.length}`,
      detail: `of ${iterations} · ${state ?? left}`,
      share: iterations ? run.progress : 1,
    };
  });
</script>

<p><strong role="status">{status.headline}</strong> <span data-testid="progress">{status.detail}</span></p>
<progress value={status.share} aria-label="Progress"></progress>

<style>
  strong {
    font-size: 1.15rem;
    font-weight: 650;
  }
  span {
    color: var(--muted);
    margin-left: 0.15rem;
    font-size: 0.9rem;
  }
  progress {
    margin-top: 0.35rem;
  }
</style>
