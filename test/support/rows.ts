/** Made-up rows for a task of one's own. */
import { join } from 'node:path';
import { range } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { scratchFolder } from './available.ts';
import { fileWith, gymletJson } from './program.ts';

const TOPICS = {
  'Card/PIN': ['my card is blocked', 'I forgot the PIN', 'the card was stolen'],
  'money back': ['I want a refund', 'return my money', 'that charge is wrong'],
  B: ['where is the branch', 'when do you open', 'find an office'],
  'B-': ['close my account', 'I am leaving you', 'delete my profile'],
};

export const LABELS = Object.keys(TOPICS);

export const LABELLED_ROWS = Object.entries(TOPICS).flatMap(([answer, texts]) =>
  texts.flatMap((text) =>
    ['Hello,', 'Hi!', 'Sorry:', 'Well', 'ΟΔΟΣ'].flatMap((start) =>
      ['please', 'thanks', '(urgent)'].map((end) => ({ prompt: `${start} ${text} ${end}`, answer })),
    ),
  ),
);

const SYLLABLES = 'ka lo mi ren to su vel an dor is pa zu'.split(' ');

/** Nearly every name is another one, so the held-out names were never seen. */
export const COPYING_ROWS = range(900).map((i) => {
  const random = new Random('name', i);
  const name = range(3)
    .map(() => random.pick(SYLLABLES))
    .join('');
  const prompt = random.pick([`Book it for ${name} please`, `My name is ${name}.`, `Hello, ${name} here`]);
  return { prompt, answer: `{"name": "${name}"}` };
});

/** Returns the run's folder and its summary. */
export async function trainOnRows(rows, settings = {}, preset = 'own-task') {
  const folder = join(scratchFolder(), 'run');
  const flags = Object.entries({ 'env.tasks': fileWith(rows), ...settings }).flatMap(([path, value]) => [
    '--set',
    `${path}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  ]);
  return {
    folder,
    summary: await gymletJson(['train', '--preset', preset, ...flags, '--device', 'cpu', '--out', folder]),
  };
}
