import { curvesSvg, type Band } from '../../training/comparison/chart.ts';
import type { FinishedRun } from '../../training/comparison/contenders.ts';
import type { BudgetUnit, Contender } from '../../training/comparison/results.ts';
import { curvesCsv, resultsCsv } from '../../training/comparison/tables.ts';
import { saveFile } from '../save-file.ts';

interface Exported {
  name: string;
  contenders: Contender[];
  unit: BudgetUnit;
  band: Band;
}

const PNG_WIDTH = 2400;

async function rastered(svg: string): Promise<Blob> {
  const [width, height] = /viewBox="0 0 (\d+) (\d+)"/.exec(svg)!.slice(1).map(Number);
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg.replace('<svg ', `<svg width="${width}" height="${height}" `))}`;
  await image.decode();
  const canvas = new OffscreenCanvas(PNG_WIDTH, Math.round((PNG_WIDTH * height) / width));
  canvas.getContext('2d')!.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

/** By the label of its button. */
export const EXPORTS: Record<string, (exported: Exported) => void | Promise<void>> = {
  SVG: ({ name, contenders, unit, band }) =>
    saveFile(`${name}.svg`, curvesSvg(contenders, unit, band), 'image/svg+xml'),
  PNG: async ({ name, contenders, unit, band }) =>
    saveFile(`${name}.png`, await rastered(curvesSvg(contenders, unit, band)), 'image/png'),
  'Results CSV': ({ name, contenders }) => saveFile(`${name}-results.csv`, resultsCsv(contenders), 'text/csv'),
  'Curves CSV': ({ name, contenders, unit }) => saveFile(`${name}-curves.csv`, curvesCsv(contenders, unit), 'text/csv'),
};

/** For each run a line with its whole config, and then a line for each iteration. */
export function saveMetrics(name: string, runs: readonly FinishedRun[]): void {
  const rows = runs.flatMap(({ label: method, config, history: { before, after, metrics } }) => [
    { method, seed: config.seed, iteration: 0, before, after, config },
    ...metrics.map((row) => ({ method, seed: config.seed, ...row })),
  ]);
  saveFile(`${name}.jsonl`, rows.map((row) => `${JSON.stringify(row)}\n`).join(''), 'application/jsonl');
}
