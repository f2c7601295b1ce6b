import { expect, it } from 'vitest';
import { policiesFile } from '../../src/training/files/text-policies.ts';
import { zipFiles } from '../../src/core/zip.ts';
import { sortDrop } from '../../src/ui/drop-kinds.ts';

const zipOf = (...names) => zipFiles(names.map((name) => [name, [new Uint8Array(1)]]));

async function kindOf(files, view = 'train') {
  const picked = [];
  for (const [path, contents] of Object.entries(files)) {
    picked.push({ path, file: new File([await contents], path.split('/').at(-1)) });
  }
  return (await sortDrop(picked, view)).kind;
}

it.each([
  ['policies', { 'mine.json': policiesFile({ Ada: 'Add.' }) }, 'task'],
  ['tasks', { 'quiz.csv': 'Name,Question,Is it right?\nAda,Is 2 even?,yes' }],
  ['tasks', { 'help-desk.csv': 'prompt,answer\r\nHello,billing' }, 'questions'],
  ['tasks', { 'data/train.csv': '', 'data/README.md': '', 'data/.DS_Store': '' }],
  ['table', { 'things.csv': 'Name,Can it fly?,Is it red?\nduck,yes,no' }],
  ['table', { 'twenty-questions.csv': 'object,Can it fly?\r\nduck,1' }, 'task'],
  ['episodes', { 'gymlet-group.jsonl': '{"format":1,"group":"a","steps":[]}' }, 'task'],
  ['plugin', { 'mine.ts': '' }],
  ['games', { 'valid/a/game.tw-pddl': '', 'valid/a/traj_data.json': '' }],
  ['runs', { 'run.zip': zipOf('adapter_config.json', 'checkpoint.safetensors') }],
  ['runs', { 'checkpoint.safetensors': '' }],
  ['runs', { 'damaged.zip': 'PK' }],
  ['adapter', { 'gymlet-adapter.zip': zipOf('adapter_config.json', 'adapter_model.safetensors') }],
  ['runFolder', { 'run/checkpoint.safetensors': '', 'run/adapter_config.json': '' }],
  ['runFolder', { 'checkpoint.safetensors': '', 'config.json': '' }],
])('knows a drop of %s (%#)', async (kind, files, view) => {
  expect(await kindOf(files, view)).toBe(kind);
});

it.each([
  [{ 'photo.png': '' }, /cannot open photo.png. Drop tasks/],
  [{ 'photos/a.png': '' }, /cannot open photos\./],
  [{ 'photos.zip': zipOf('a.png') }, /no run and no adapter/],
  [{ 'merged.zip': zipOf('config.json', 'model.safetensors') }, /whole model/],
  [{ 'a-results.csv': 'method,seed,success\nA,1,1' }, /experiment’s results/],
  [{}, /holds no files/],
])('says why it opens nothing (%#)', async (files, message) => {
  await expect(kindOf(files)).rejects.toThrow(message);
});
