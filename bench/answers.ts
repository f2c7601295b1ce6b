/** How well the answer checker agrees with labelled answers. Takes the folders of GSM8K and of MATH-500. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { finalAnswer } from '../src/envs/questions/final-answer.ts';
import { sameAnswer } from '../src/envs/questions/same-answer.ts';
import { printTable } from './cli.ts';

interface Case {
  reply: string;
  expected: string;
  isRight: boolean;
}

const [gsm8k, math] = process.argv.slice(2);
if (!math) throw new Error('Name the folder of GSM8K, and then that of MATH-500.');

const linesOf = <T>(bytes: Buffer): T[] =>
  String(bytes)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as T);

type Solved = { ground_truth: string } & Record<string, { is_correct?: boolean; solution: string }>;

const labelled = linesOf<Solved>(gunzipSync(readFileSync(join(gsm8k, 'example_model_solutions.jsonl.gz')))).flatMap(
  (row) =>
    Object.values(row).flatMap((some): Case | [] =>
      typeof some === 'string'
        ? []
        : { reply: some.solution, expected: finalAnswer(row.ground_truth), isRight: some.is_correct! },
    ),
);
const prose = labelled.map((some) => ({ ...some, reply: some.reply.replace(/\nA:.*$/, '').replace(/<<.*?>>/g, '') }));

const problems = linesOf<{ solution: string; answer: string }>(readFileSync(join(math, 'test.jsonl')));
const answers = [...new Set(problems.map(({ answer }) => answer))];
const pairs = answers.flatMap((reply) =>
  answers.flatMap((expected) => (reply === expected ? [] : { reply: `\\boxed{${reply}}`, expected, isRight: false })),
);

const SETS: Record<string, Case[]> = {
  'GSM8K’s labelled model answers': labelled,
  'The same without their final "A:" line': prose,
  'MATH-500’s own solutions': problems.map(({ solution, answer }) => ({
    reply: solution,
    expected: answer,
    isRight: true,
  })),
  'Pairs of MATH-500 answers that are spelled differently': pairs,
};

const rows = Object.entries(SETS).map(([name, cases]) => {
  const differing = cases.filter(({ reply, expected, isRight }) => sameAnswer(reply, expected) !== isRight);
  for (const { reply, expected, isRight } of differing) {
    console.error(
      `${name}: ${isRight ? 'refused' : 'took'} ${JSON.stringify(finalAnswer(reply).slice(-100))} for ${JSON.stringify(expected)}`,
    );
  }
  const refused = differing.filter(({ isRight }) => isRight).length;
  return [
    name,
    String(cases.length),
    `${(100 * (1 - differing.length / cases.length)).toFixed(2)}%`,
    String(refused),
    String(differing.length - refused),
  ];
});
printTable(['', 'Cases', 'Agreement', 'Right, and refused', 'Wrong, and taken'], rows);
