/** The parts of a report besides its rows, and their text. The page loads this without the engine. */
import { figure, markdownTable } from '../core/format.ts';
import type { Table } from './profile.ts';

export const WEBLLM_MODEL = { id: 'SmolLM2-135M-Instruct-q0f32-MLC', downloadBytes: 270e6 };

export interface CheckReport {
  machine: string;
  summary: string;
  results: { model: string; quantity: string; size: number | null; agrees: boolean }[];
  /** The forecast seconds of an iteration's sampling and training. */
  speeds: { preset: string; gpu: number; cpu: number; takes: 'gpu' | 'cpu' }[];
}

export type WebLlmReport = { prompt: string; reply: string; tokensPerSecond?: number } | { reason: string };

/** By title, without those that are empty. */
export function checkTables({ results, speeds }: CheckReport): [string, Table][] {
  const tables: Record<string, Table> = {
    'Results on the GPU and the CPU': {
      header: ['Result', 'Difference', 'Verdict'],
      rows: results.map(({ model, quantity, size, agrees }) => [
        `The ${quantity} of ${model}`,
        size?.toExponential(1) ?? 'not comparable',
        agrees ? 'agrees' : 'wrong',
      ]),
    },
    'Speed on the GPU and the CPU': {
      header: ['Forecast for an iteration of', 'GPU, s', 'CPU, s', 'The check takes'],
      rows: speeds.map(({ preset, gpu, cpu, takes }) => [preset, figure(gpu), figure(cpu), takes.toUpperCase()]),
    },
  };
  return Object.entries(tables).filter(([, { rows }]) => rows.length > 0);
}

export function checkMarkdown(check: CheckReport): string {
  const tables = checkTables(check).map(([, { header, rows }]) => markdownTable(header, rows));
  return ['## The GPU against the CPU\n', `${check.summary}\n`, ...tables, `${check.machine}\n`].join('\n');
}

export function webLlmLines(report: WebLlmReport): string[] {
  if ('reason' in report) return [`There is no reply from ${WEBLLM_MODEL.id}. ${report.reason}`];
  const { prompt, reply, tokensPerSecond } = report;
  return [
    `Model: ${WEBLLM_MODEL.id}`,
    `Prompt: ${prompt}`,
    `Reply: ${JSON.stringify(reply)}`,
    `Speed: ${tokensPerSecond ? `${figure(tokensPerSecond)} tokens/s after the first token` : 'the reply was too short to time'}`,
  ];
}
