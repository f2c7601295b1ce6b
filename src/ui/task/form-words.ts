/** The readers and checks name settings as the command line does. Here they get the labels of this form. */
import { ownTask } from '../../envs/own-task/index.ts';
import type { Role } from '../../envs/questions/mapping.ts';
import { presetConfig } from '../../training/config/presets.ts';
import { settingsSections } from '../../training/config/settings-fields.ts';

export const COLUMN_TITLES: Record<Role, string> = {
  prompt: 'Prompt',
  answer: 'Answer',
  context: 'Context',
  options: 'Options',
  accepted: 'Also right',
  system: 'System message',
  tools: 'Tools',
  tests: 'Tests',
  verdict: 'Keep a row if true',
  kind: 'Results by',
  split: 'Train or test',
};

const SECTIONS = settingsSections(presetConfig(ownTask.name));
export const FIELDS = SECTIONS.flatMap(({ fields }) => fields);

/** Quoted text comes from a person's file, and stays as it is. */
const SETTING = /"(?:[^"\\]|\\.)*"|\b([a-z]\w*(?:\.[a-z]\w*)+)(?:=(""|\w+))?/gi;

const PHRASES: [string | RegExp, string][] = [
  [/Choose one \(env\.columns\.(\w+)\) of:/, 'Choose one under env.columns.$1. Its columns are'],
  [/by its number \(env\.columns\.(\w+)\)/, 'under env.columns.$1'],
  ['choose no options (env.columns.options="")', 'set env.columns.options=""'],
  ['Use own-task with env.columns.answer="", and', 'Set env.columns.answer="", and use'],
  ['the decimal mark (env.columns.decimal: comma or point)', 'comma or point under “Decimal mark”'],
  ['(env.choose=false)', '(untick env.choose)'],
  ['has no file for env.tasks', 'has no file of tasks'],
];

function labelOf(path: string): string | undefined {
  const column = COLUMN_TITLES[path.replace('env.columns.', '') as Role];
  if (column) return `“${column}”`;
  const section = SECTIONS.find(({ fields }) => fields.some((field) => field.path === path));
  const title = FIELDS.find((field) => field.path === path)?.title;
  return title && (path.startsWith('env.') ? `“${title}”` : `“${title}” (All settings, ${section!.title})`);
}

export function inFormWords(message: string): string {
  const phrased = PHRASES.reduce((text, [phrase, words]) => text.replace(phrase, words), message);
  return phrased.replace(SETTING, (whole, path?: string, value?: string) => {
    const label = path && labelOf(path);
    if (!label) return whole;
    return value === undefined ? label : `${label} to ${value === '""' ? 'none' : value}`;
  });
}
