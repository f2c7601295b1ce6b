/** From the many ways to write an answer to one that can be compared and evaluated. */
import { enclosed } from './final-answer.ts';

const SYMBOLS: Record<string, string> = {
  '−': '-',
  '–': '-',
  '×': '*',
  '·': '*',
  '÷': '/',
  π: '\\pi ',
  '∞': '\\infty ',
  '∪': '\\cup ',
  '±': '\\pm ',
  '²': '^2',
  '³': '^3',
  '½': ' 1/2',
  '¼': ' 1/4',
  '¾': ' 3/4',
};

const DRESSING: [RegExp, string][] = [
  [/\\\\/g, ';'],
  [/\\begin\{[pb]matrix\}/g, '('],
  [/\\end\{[pb]matrix\}/g, ')'],
  [/&/g, ','],
  [/,\\!\s*|\{,\}/g, ''],
  [/\\(?:text|textbf|mbox|mathrm|mathbf)\s*\{([^{}]*)\}/g, ' $1 '],
  [/\\(?:left|right|displaystyle)\b|\\[!()[\]]|\\?[$€£]/g, ''],
  [/\\[,;: ]|\\q?quad/g, ' '],
  [/\^\s*\{?\\circ\}?|°/g, ''],
  [/\\[dt]frac/g, '\\frac'],
  [/\\(?:times|cdot)/g, '*'],
  [/\\%/g, '%'],
  [/√(\d+)/g, '\\sqrt{$1}'],
  [/\\?sqrt\(([^()]*)\)/g, '\\sqrt{$1}'],
  [/(?<![\\a-z])pi(?![a-z])/g, '\\pi '],
  [/\s+/g, ' '],
];

/** Without what only changes the looks. Words are kept. */
export function undressed(text: string): string {
  const plain = text.toLowerCase().replace(/[^ -~]/g, (symbol) => SYMBOLS[symbol] ?? symbol.normalize('NFKC'));
  return DRESSING.reduce((some, [pattern, form]) => some.replace(pattern, form), plain).replace(/^ |[ .!]+$/g, '');
}

/** A command's argument is in braces, or else one character. */
function argument(text: string): [value: string, rest: string] {
  const from = text.trimStart();
  const braced = from[0] === '{' ? enclosed(from, 1) : undefined;
  return braced === undefined ? [from.slice(0, 1), from.slice(1)] : [braced, from.slice(braced.length + 2)];
}

function expanded(text: string): string {
  const found = /(?:(?<![\d.^])(\d+) ?(?=\\frac ?\{?\d+\}? ?\{?\d))?\\frac|\\sqrt(?:\[(\d+)\])?/.exec(text);
  if (!found) return text;
  const [command, whole = 0, degree = 2] = found;
  const before = text.slice(0, found.index);
  const [first, rest] = argument(text.slice(found.index + command.length));
  if (command.startsWith('\\sqrt')) return `${before}((${expanded(first)})^(1/${degree}))${expanded(rest)}`;
  const [second, after] = argument(rest);
  return `${before}(${whole}+(${expanded(first)})/(${expanded(second)}))${expanded(after)}`;
}

/** In the syntax of `evaluate`. A whole number before a fraction of numbers makes a mixed number. */
export function arithmeticOf(undressedText: string): string {
  return expanded(undressedText.replace(/^(-?)(\d+) (\d+\/\d+)$/, '$1($2+$3)'))
    .replace(/(\d)e([-+]?\d+)$/, '$1*10^$2')
    .replaceAll('\\infty', '(9^99)')
    .replaceAll('\\', ' ')
    .replaceAll('{', '(')
    .replaceAll('}', ')');
}
