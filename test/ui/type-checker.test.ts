import { expect, it } from 'vitest';
import { STARTERS } from '../../src/plugins/starters.ts';
import { TypeChecker } from '../../src/ui/editor/type-checker.ts';
import { starter } from '../support/plugins.ts';

const checker = new TypeChecker();
const offeredAt = (marked) => checker.completions(marked.replace('|', ''), marked.indexOf('|'));

it.each(Object.keys(STARTERS))('finds no fault in the starter %s', (name) => {
  expect(checker.faults(starter(name))).toEqual([]);
});

it.each([
  ['export const estimator = group => group.map(({ steps }) => steps[0].|);', 'milestone'],
  ['export function reward(episode) { return episode.|; }', 'success'],
  ['export function loss(actions) { return actions[0].|; }', 'oldLogprobs'],
  ['export function loss(actions) { return actions[0].logprobs.exp().|; }', 'detach'],
  ['export const settings = { beta: 1 };\nexport function loss(actions, settings) { return settings.|; }', 'beta'],
  ["import { | } from 'gymlet/plugin';", 'episodeTerm'],
])('completes %s', (marked, label) => expect(offeredAt(marked).map((one) => one.label)).toContain(label));

it('offers to import the toolkit’s names, and nothing that the sandbox lacks', () => {
  const offered = offeredAt("import { sum } from 'gymlet/plugin';\nconst x = s|");
  const named = (name) => offered.filter(({ label }) => label === name).map(({ needsImport }) => Boolean(needsImport));
  expect(['stack', 'sum', 'fetch'].map(named)).toEqual([[true], [false], []]);
});

it('places a fault in the code as it was written', () => {
  const code = 'export const settings = { clip: 1 };\nexport const loss = (all, { clip }) => all[0].logprob.mul(clip);';
  const [fault, ...others] = checker.faults(code);
  expect([code.slice(fault.from, fault.to), fault.line, others]).toEqual(['logprob', 2, []]);
  expect(fault.message).toContain("Did you mean 'logprobs'");
});
