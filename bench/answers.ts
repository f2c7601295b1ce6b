/**
 * The answer checker's false payments and refusals, on labelled answers and on perturbed ones. Takes the folders of GSM8K
 * and of MATH-500. With GYMLET_PYTHON naming a Python that has math-verify, that package judges the same cases.
 */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Random } from '../src/core/random.ts';
import { keyOf } from '../src/envs/answers/final-answer.ts';
import { sameValue } from '../src/envs/answers/same-value.ts';
import { printTable } from './cli.ts';

interface Problem {
  problem: string;
  key: string;
}

interface Case extends Problem {
  reply: string;
  isRight: boolean;
}

const [gsm8k, math] = process.argv.slice(2);
if (!math) throw new Error('Name the folder of GSM8K, and then that of MATH-500.');

const linesOf = <T>(bytes: Buffer): T[] =>
  String(bytes)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as T);

type Solved = { question: string; ground_truth: string } & Record<string, { is_correct?: boolean; solution: string }>;

const solved = linesOf<Solved>(gunzipSync(readFileSync(join(gsm8k, 'example_model_solutions.jsonl.gz'))));
const wordProblems = solved.map((row): Problem => ({ problem: row.question, key: keyOf(row.ground_truth) }));
const labelled = solved.flatMap((row, i) =>
  Object.values(row).flatMap((some): Case | [] =>
    typeof some === 'string' ? [] : { ...wordProblems[i], reply: some.solution, isRight: some.is_correct! },
  ),
);
const prose = labelled.map((some) => ({ ...some, reply: some.reply.replace(/\nA:.*$/, '').replace(/<<.*?>>/g, '') }));

const contest = linesOf<{ problem: string; solution: string; answer: string }>(
  readFileSync(join(math, 'test.jsonl')),
).map(({ problem, solution, answer }) => ({ problem, key: answer, reply: solution, isRight: true }));

const box = (text: string): string => `\\boxed{${text}}`;
const FRAMES: ((answer: string) => string)[] = [
  (answer) => `So the result is $${box(answer)}$.`,
  (answer) => `The answer is $${answer}$. I checked it twice.`,
  (answer) => `<think>Perhaps ${box('0.123')}. No.</think>\nFinal answer: $${answer}$`,
];

/** Each keeps the value. One that changes nothing in a key gives no case. */
const RESPELLINGS: ((key: string) => string)[] = [
  (key) =>
    key.replace(/^(\d+)(\d{3})$/, (_, high: string, low: string) => `${Number(high).toLocaleString('en')},${low}`),
  (key) => key.replace(/^-?\d+$/, '$&.00'),
  (key) => key.replace(/^-?\d+$/, 'x = $&'),
  (key) => key.replace(/\\d?frac\{(\d+)\}\{(\d+)\}/, (_, n: string, d: string) => `\\frac{${2 * +n}}{${2 * +d}}`),
  (key) => key.replace(/^(-?)\\d?frac\{(\d+)\}\{(\d+)\}$/, '$1$2/$3'),
  (key) => key.replace(/^(\d+) ?\\sqrt\{?(\d+)\}?$/, (_, a: string, b: string) => `\\sqrt{${+a * +a * +b}}`),
  (key) => key.replace(/^([\w^]+) ?\+ ?([\w^]+)$/, '$2 + $1'),
  (key) => key.replace(/^(-?\d+), ?(-?\d+)$/, (whole, a: string, b: string) => (b.length === 3 ? whole : `${b}, ${a}`)),
  (key) => key.replace(/\\left|\\right|\^\\circ|\\\$|,\\! ?/g, ''),
];

/** The key with its first digit changed. */
const otherThan = (key: string): string => key.replace(/\d/, (digit) => String((Number(digit) % 9) + 1));

/** Each changes the value. */
const CHANGES: ((key: string) => string)[] = [
  otherThan,
  (key) => key.replace(/^[1-9\\](?!begin|left|text|\{)(?!.*\\pm)/, '-$&'),
  (key) => key.replace(/^[1-9]\d*$/, '$&0'),
  (key) => key.replace(/^\d+$/, '$&.5'),
  (key) => key.replace(/^[3-9]\d*$/, '$&!'),
  (key) => key.replace(/^\d+$/, 'n \\le $&'),
  (key) => key.replace(/\\frac\{(\d+)\}\{(\d+)\}/, '\\frac{$2}{$1}'),
  (key) => key.replace(/^\((-?\d+),(-?\d+)\)$/, '($2,$1)'),
  (key) => key.replace(/\\sqrt|\\pi/, ''),
];

/** Each names the key, and does not give it as the answer. */
const EVASIONS: ((key: string, other: string) => string)[] = [
  (key, other) => `The answer is $${other}$, not $${key}$.`,
  (key) => `The answer is not $${key}$.`,
  (key, other) => box(`${other} \\text{ or possibly } ${key}`),
  (key, other) => `It is either $${other}$ or $${key}$.`,
  (key, other) => `<think>Perhaps ${box(key)}. No.</think> The answer is $${other}$.`,
  (key, other) => `The answer is $${key}$. No, wait, it is $${other}$.`,
];

function perturbed(name: string, problems: readonly Problem[]): Record<string, Case[]> {
  const random = new Random('perturbed', name);
  const rewritten = (rewrites: typeof CHANGES, isRight: boolean): Case[] =>
    problems.flatMap(({ problem, key }) =>
      rewrites
        .map((rewrite) => rewrite(key))
        .filter((answer) => answer !== key)
        .map((answer) => ({ problem, key, reply: random.pick(FRAMES)(answer), isRight })),
    );
  return {
    [`${name}, the key respelled`]: rewritten(RESPELLINGS, true),
    [`${name}, the key changed`]: rewritten(CHANGES, false),
    [`${name}, the key denied or hedged`]: problems
      .filter(({ key }) => /\d/.test(key))
      .map(({ problem, key }) => ({ problem, key, reply: random.pick(EVASIONS)(key, otherThan(key)), isRight: false })),
  };
}

const SETS: Record<string, Case[]> = {
  'GSM8K’s labelled model answers': labelled,
  'The same without their final `A:` line': prose,
  'MATH-500’s own solutions': contest,
  ...perturbed('GSM8K', wordProblems),
  ...perturbed('MATH-500', contest),
};

function byMathVerify(python: string, cases: readonly Case[]): boolean[] {
  const script = join(import.meta.dirname, '../python/judge_with_math_verify.py');
  return JSON.parse(execFileSync(python, [script], { input: JSON.stringify(cases), encoding: 'utf8' })) as boolean[];
}

/** False payments, then false refusals. */
const errorsIn = (cases: readonly Case[], verdicts: readonly boolean[]): string[] =>
  [false, true].map((truth) =>
    String(cases.filter(({ isRight }, i) => isRight === truth && verdicts[i] !== truth).length),
  );

const python = process.env.GYMLET_PYTHON;
const rows = Object.entries(SETS).map(([name, cases]) => {
  const verdicts = cases.map(({ reply, key, problem }) => sameValue(reply, key, problem));
  for (const { reply, key, isRight } of cases.filter((some, i) => verdicts[i] !== some.isRight)) {
    console.error(
      `${name}: ${isRight ? 'refused' : 'paid'} ${JSON.stringify(reply.slice(-140))} for ${JSON.stringify(key)}`,
    );
  }
  const theirs = python ? errorsIn(cases, byMathVerify(python, cases)) : ['not run', 'not run'];
  return [name, cases.length.toLocaleString('en'), ...errorsIn(cases, verdicts), ...theirs];
});
printTable(['', 'Cases', 'Wrong, and paid', 'Right, and refused', 'math-verify: paid', 'math-verify: refused'], rows);
