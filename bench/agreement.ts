/** How often the built-in table of 20 Questions agrees with the 1,000 × 218 human ratings, where they overlap. */
import { readText } from '../src/cli/files.ts';
import { sum } from '../src/core/arrays.ts';
import { BUILT_IN } from '../src/envs/twenty-questions/built-in.ts';
import { readTable } from '../src/envs/twenty-questions/table-file.ts';
import { agreement } from '../src/envs/twenty-questions/table.ts';
import { printTable } from './cli.ts';

/** Our questions that the ratings ask in other words, with their column there. Model-matched. */
const COLUMNS: Record<string, number> = {
  'Is water its home?': 206,
  'Has it got four legs?': 93,
  'Has it got a tail?': 91,
  'Does it hunt other animals?': 132,
  'Does it belong on a farm?': 191,
  'Is it a plant, or made from one?': 106,
  'Do people eat it?': 10,
  'Can it be peeled?': 178,
  'Has it got leaves?': 105,
  'Do people make it?': 8,
  'Is it mostly metal?': 15,
  'Is it mostly wood?': 18,
  'Is it mostly plastic?': 16,
  'Does it need electricity?': 142,
  'Has it got wheels?': 113,
  'Is it worn on the body?': 170,
  'Is it usually one of a pair?': 64,
  'Is it part of a sport?': 169,
  'Do people sit on it?': 165,
  'Are there letters or numbers on it?': 112,
  'Does it make a noise?': 114,
  'Does it fit in one hand?': 153,
  'Is it mostly outdoors?': 190,
  'Is it partly glass?': 17,
  'Is it sharp or pointed?': 43,
};

const [path] = process.argv.slice(2) as (string | undefined)[];
if (!path) throw new Error('Name the ratings: npm run bench:agreement -- FILE');

const ratings = readTable({ name: path, text: readText(path, Infinity) });
if (ratings.questions.length !== 218) throw new Error(`${path} is not the table of 218 questions.`);
for (const [question, column] of Object.entries(COLUMNS)) ratings.questions[column] = question;
const { objects, questions, cells } = agreement(BUILT_IN, ratings);
const total = sum(Object.values(cells));
const share = (count: number): string => `${((100 * count) / total).toFixed(1)}%`;
console.log(`${objects} objects × ${questions} questions overlap. They agree on ${share(cells['11'] + cells['00'])}.`);
console.log(`Always answering no would agree on ${share(cells['10'] + cells['00'])}.\n`);
printTable(
  ['', 'Theirs: yes', 'Theirs: no'],
  [
    ['Ours: yes', String(cells['11']), String(cells['10'])],
    ['Ours: no', String(cells['01']), String(cells['00'])],
  ],
);
