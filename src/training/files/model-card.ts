/** The README of an exported model: what it does, how well, and how to use it. */
import { markdownTable, percent } from '../../core/format.ts';
import { withoutLocalPaths } from '../config/local-paths.ts';
import { cellsOf, gainsOf, resultsOf } from '../gains.ts';
import type { Checkpoint } from './checkpoint.ts';
import { heldOutSuccess } from './saved-run.ts';
import { manifestOf } from './trained-model.ts';

export const CARD_FILE = 'README.md';

/** Indented, so that a person's text stays text. */
const block = (text: string): string => text.replace(/^/gm, '    ');

const USES = {
  gguf: [
    'With Ollama or llama.cpp:',
    block('ollama create my-model -f Modelfile\nollama run my-model "TEXT"\nllama-server -m model.gguf --temp 0'),
  ],
  zip: [
    'With Gymlet, on the command line or in JavaScript:',
    block('npx gymlet ask model.zip --text "TEXT"'),
    block("import { load } from 'gymlet';\nconst { reply } = await (await load(zipBytes)).ask('TEXT');"),
  ],
};

function resultOf({ config, history }: Checkpoint): string[] {
  const success = heldOutSuccess(history);
  if (success === undefined) {
    return ['These weights were not measured, because the run had stopped between two evaluations.'];
  }
  const tasks = (history.after ?? history.before)?.tasks ?? config.evaluation.episodes;
  const gains = gainsOf(resultsOf(history));
  return [
    `It succeeded on ${percent(success)} of ${tasks.toLocaleString('en')} held-out tasks, at temperature ${config.evaluation.temperature}.`,
    ...(gains.length > 0 ? [markdownTable(['', 'Success', 'Gain', ''], gains.map(cellsOf)).trimEnd()] : []),
  ];
}

export function modelCard(checkpoint: Checkpoint, use: keyof typeof USES): Uint8Array {
  const { env, algorithm, pretrained, seed } = withoutLocalPaths(checkpoint.config);
  const manifest = manifestOf(checkpoint.config);
  const isAdapter = checkpoint.adapter !== undefined;
  const choices = manifest?.choices ?? [];
  const parts = [
    '# A model trained with Gymlet',
    `It was trained on \`${env.name}\` with seed ${seed}, by ${checkpoint.history.warmSteps} steps of imitation and ${checkpoint.history.metrics.length} iterations of \`${algorithm.name}\`.`,
    ...(isAdapter ? ['It adapts this model, whose licence still applies:', block(pretrained.model)] : []),
    '## Result',
    ...resultOf(checkpoint),
    ...(manifest || use === 'gguf' ? ['## Use', ...USES[use]] : []),
    ...(manifest && isAdapter ? ['Its instructions are:', block(manifest.instructions)] : []),
    ...(choices.length > 0
      ? [
          'Gymlet holds its replies to these labels. Other programs let it write, so check a reply against them.',
          block(choices.join('\n')),
        ]
      : []),
  ];
  return new TextEncoder().encode(`${parts.join('\n\n')}\n`);
}
