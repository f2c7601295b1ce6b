import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';
import { ALGORITHMS } from '../src/algorithms/registry.ts';

const sources = new Map(
  readdirSync('src', { recursive: true })
    .filter((path) => /\.(ts|js|svelte|wgsl)$/.test(path))
    .map((path) => [join('src', path), readFileSync(join('src', path), 'utf8')]),
);

/** The warm start imitates too, so that word is not only a method's name. */
const NAMES = ALGORITHMS.map(({ name }) => name).filter((name) => name !== 'imitation');

/** Presets choose methods, and a result's stage of the warm start is called `imitation`. */
const MAY_NAME = /^src\/training\/(config\/(\w+-)?presets|gains)\.ts$/;

/** In prose, in paths and inside camelCase names. */
function methodsNamedIn(text) {
  const words = new Set(
    [text, text.replace(/([a-z])([A-Z])/g, '$1 $2')]
      .join(' ')
      .toLowerCase()
      .match(/[a-z]+/g),
  );
  return [...NAMES.filter((name) => words.has(name)), ...(text.match(/['"`]imitation['"`]|imitation\.ts/g) ?? [])];
}

it('finds a method’s name however it is written', () => {
  const texts = [
    'as GiGPO does',
    'nlacRoles()',
    "'../rosa/index.ts'",
    "name === 'imitation'",
    'a reaction to imitation',
  ];
  expect(texts.map(methodsNamedIn)).toEqual([['gigpo'], ['nlac'], ['rosa'], ["'imitation'"], []]);
});

it('names no method in the loop, the core, the models or the prompters', () => {
  const checked = [...sources].filter(
    ([path]) => /^src\/(training|core|models|prompting)\//.test(path) && !MAY_NAME.test(path),
  );
  expect(checked.length).toBeGreaterThan(50);
  expect(checked.flatMap(([path, text]) => methodsNamedIn(text).map((name) => `${path}: ${name}`))).toEqual([]);
});

function circlesIn(importsOf) {
  const circles = [];
  const visited = new Set();
  function visit(path, chain) {
    if (chain.includes(path)) circles.push([...chain.slice(chain.indexOf(path)), path].join(' → '));
    if (visited.has(path)) return;
    visited.add(path);
    for (const next of importsOf.get(path) ?? []) visit(next, [...chain, path]);
  }
  for (const path of importsOf.keys()) visit(path, []);
  return circles;
}

it('finds a circle of imports', () => {
  const imports = { a: ['b', 'c'], b: ['c'], c: ['d'], d: ['b'] };
  expect(circlesIn(new Map(Object.entries(imports)))).toEqual(['b → c → d → b']);
});

it('has no circle of imports, types included', () => {
  const importsOf = new Map(
    [...sources].map(([path, text]) => [
      path,
      ts
        .preProcessFile(text)
        .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
        .map(({ fileName }) => join(dirname(path), fileName)),
    ]),
  );
  expect(importsOf.get('src/ui/App.svelte')).toContain('src/ui/views.ts');
  expect(circlesIn(importsOf)).toEqual([]);
});
