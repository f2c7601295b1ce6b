/** How long runs have taken in this browser. No other time is shown, since no other is known to hold on this device. */
import { z } from 'zod';
import { duration } from '../../core/format.ts';
import { Kept } from '../state/kept.svelte.ts';
import type { RunRecord } from '../state/run-record.svelte.ts';

const byPreset = new Kept('timings', z.record(z.string(), z.object({ iterations: z.int(), seconds: z.number() })), {});

/** For a run that has just begun. One that is paused or stopped on the way does not count. */
export function timeRun(run: RunRecord, preset: string): void {
  const start = performance.now();
  const stopWatching = $effect.root(() => {
    $effect(() => {
      if (run.status === 'running') return;
      const timing = { iterations: run.metrics.length, seconds: (performance.now() - start) / 1000 };
      const isFinished = run.status === 'finished';
      stopWatching();
      if (isFinished) queueMicrotask(() => (byPreset.current = { ...byPreset.current, [preset]: timing }));
    });
  });
}

export function timingOf(preset: string): string {
  const timing = byPreset.current[preset];
  if (!timing) return '';
  const { iterations, seconds } = timing;
  return `A run here took ${duration(Math.max(1, seconds))} for ${iterations} iteration${iterations === 1 ? '' : 's'}.`;
}
