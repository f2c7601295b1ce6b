/** From the many ways to write maths, in LaTeX, in Unicode or in words, to one. */
import { matcher, MINUS } from './lexicon.ts';
import { withAsciiDigits } from './words.ts';

/** These stand around what LaTeX marks as text. */
export const TEXT_START = '\ue000';
export const TEXT_END = '\ue001';

const COMMANDS: Record<string, string> = {
  'times cdot ast': '*',
  div: '/',
  pm: '±',
  'le leq leqslant': '≤',
  'ge geq geqslant': '≥',
  lt: '<',
  gt: '>',
  'ne neq': '≠',
  approx: '≈',
  in: '∈',
  cup: '∪',
  infty: '∞',
  pi: 'π',
  'circ degree': '°',
  langle: '(',
  rangle: ')',
  'lvert rvert vert': '|',
  'dfrac tfrac cfrac': '\\frac',
  'dbinom tbinom': '\\binom',
  'lor vee': ' or ',
  'land wedge': ' and ',
  euro: '€',
  pounds: '£',
  'quad qquad': ' ',
  'left right big Big bigl bigr displaystyle angle boxed': '',
};
const BY_COMMAND = new Map(
  Object.entries(COMMANDS).flatMap(([names, form]) => names.split(' ').map((name) => [name, form])),
);

const SMALL = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
  seventeen eighteen nineteen`.split(/\s+/);
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const NUMERALS = new Map<string, number>([
  ...SMALL.map((name, i) => [name, i] as const),
  ...TENS.map((name, i) => [name, 20 + 10 * i] as const),
  ...[...'零一二三四五六七八九十'].map((name, i) => [name, i] as const),
  ...Object.entries({ hundred: 100, thousand: 1e3, million: 1e6, 两: 2, 百: 100, 千: 1e3, 万: 1e4 }),
]);
const ENGLISH = `(?:${[...NUMERALS.keys()].filter((name) => name.length > 1).join('|')})\\b`;
/** In Chinese a numeral is also part of many words, so it counts only at the end or before a measure word. */
const SPELLED = new RegExp(
  `\\b(?=${[...SMALL, ...TENS].join('|')})${ENGLISH}(?:(?:[- ]|(?<=d) and )${ENGLISH})*|[零一二两三四五六七八九十][零一二两三四五六七八九十百千万]*(?=[个個]?[。.]?$)`,
  'gi',
);

/** Words that make no one number, such as "one two", stay as they are. */
function spelledNumber(words: string): string {
  const isEnglish = /[a-z]/i.test(words);
  const values = (isEnglish ? words.toLowerCase().split(/ and |[- ]/) : [...words]).map((word) => NUMERALS.get(word)!);
  let total = 0;
  let section = 0;
  let last = 0;
  for (const value of values) {
    if (value >= (isEnglish ? 1e3 : 1e4)) {
      total += (section + last) * value;
      section = last = 0;
    } else if (value >= (isEnglish ? 100 : 10)) {
      section += (last || 1) * value;
      last = 0;
    } else if (last === 0 || (last >= 20 && last % 10 === 0 && value < 10)) last += value;
    else return words;
  }
  return String(total + section + last);
}

/** A vector becomes a tuple, and a matrix a tuple of its rows. */
function matrix(_: string, body: string): string {
  const rows = body.split('\\\\').flatMap((row) => (row.trim() ? row.replaceAll('&', ', ') : []));
  return `(${(rows.length > 1 && body.includes('&') ? rows.map((row) => `(${row})`) : rows).join(', ')})`;
}

type Rewrite = [RegExp, string | ((...found: string[]) => string)];

const REWRITES: Rewrite[] = [
  [/[⁻⁰¹²³⁴-⁹]+/g, (power) => `^{${power.normalize('NFKC')}}`],
  [/[₀-₉]+/g, (index) => `_{${index.normalize('NFKC')}}`],
  [/[¼-¾⅐-⅞]/g, (fraction) => ` ${fraction.normalize('NFKC')}`],
  [/º/g, '°'],
  [/[，、]/g, ', '],
  [/[^ -~]+/g, (text) => withAsciiDigits(text.normalize('NFKC'))],
  [/[−–‒‑]/g, '-'],
  [/[×·⋅∗]/g, '*'],
  [/[÷⁄∕]/g, '/'],
  [/٫/g, '.'],
  [/[٬،]/g, ','],
  [/\\begin\{[pb]?matrix\}(.*?)\\end\{[pb]?matrix\}/gs, matrix],
  [/,\\!\s*|\{,\}/g, ','],
  [/\\(?:text\w*|mbox|math(?:rm|bf|it)|operatorname)\s*\{((?:[^{}]|\{[^{}]*\})*)\}/g, `${TEXT_START}$1${TEXT_END}`],
  [/\\([a-z]+)/gi, (command, name) => BY_COMMAND.get(name) ?? command],
  [/\\[!()[\]]|<<.*?>>/g, ''],
  [/\\[,;: \\]|~/g, ' '],
  [/\\([%$])/g, (_, sign) => (sign === '$' ? '\ue002' : sign)],
  // A pair of dollar signs encloses maths, and a lone one before a number is money.
  [/\$\$?(?! )((?:(?![a-z]{3} )[^$])+?)(?<![ (+*/=-])\$\$?(?![\d.]\d|\d)/g, '$1'],
  [/\$(?! ?-?[\d.])/g, ''],
  [/\ue002/g, '$$'],
  [/\^\s*(?:°|\{\s*°\s*\})/g, '°'],
  [/=>|⇒|\\(?:Rightarrow|implies|therefore)/g, ' so '],
  [/[✓✔✅]\ufe0f?/gu, ''],
  [/<=|=<|⩽/g, '≤'],
  [/>=|⩾/g, '≥'],
  [/!=/g, '≠'],
  [/\+\/-|\+-/g, '±'],
  [/\*\*/g, '^'],
  [/√/g, ' sqrt '],
  [/(?<![\\a-z])pi(?![a-z])/g, 'π'],
  [/\b(?:infinity|inf)\b/gi, '∞'],
  [/(\.\d*)\\overline\s*(?:\{(\d+)\}|(\d))/g, '$1⟨$2$3⟩'],
  // The unit's power follows its text, as in \text{ cm}^2.
  [new RegExp(`${TEXT_END}( ?\\^ ?(?:\\{-?\\d\\}|\\d))`, 'g'), `$1${TEXT_END}`],
  [/\s+/g, ' '],
];

const OPERATORS: Record<string, string> = { plus: '+', times: '*', x: '*', 'divided by': '/', over: '/', to: '→' };

const WORDED: Rewrite[] = [
  [/(?<=hours?|minutes?) and (?=\d+ (?:min|sec))/g, ' '],
  [/\b(?:anything|everything|all) but\b/gi, 'not'],
  [matcher(String.raw`${MINUS} ?(?=[$\d.\\])`, 'g'), '-'],
  [/(?<=[\d%)]) ?(plus|times|x|divided by|over|to) ?(?=\$?\.?\d)/g, (_, word) => ` ${OPERATORS[word]} `],
  [/(?<=[a-z]{2}) x (?=\$?\.?\d)/g, ' * '],
  [/(?<![\p{L}'’])([b-z]) (?:is|equals) (?=[-\d])/gu, '$1 = '],
];

const rewritten = (text: string, rewrites: readonly Rewrite[]): string =>
  rewrites.reduce((some, [pattern, form]) => some.replace(pattern, form as string), text);

/** Numbers in words count only in a text without digits, since "one of the 5" means 5. */
export function normalised(text: string): string {
  const plain = rewritten(text, REWRITES).trim();
  return rewritten(/\d/.test(plain) ? plain : plain.replace(SPELLED, spelledNumber), WORDED);
}
