import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/training/config/config.ts';
import { withSettings } from '../../src/training/config/edits.ts';
import { formFaults } from '../../src/training/config/form-faults.ts';
import { DEFAULT_PRESET, FIRST_PRESET, presetConfig, PRESETS } from '../../src/training/config/presets.ts';
import { storedDraftSchema, toStore } from '../../src/ui/state/stored-draft.ts';
import { descriptionOf, needsOf, presetsOf, TASKS } from '../../src/ui/train/gallery.ts';
import { sharedConfig } from '../../src/ui/train/shared-config.ts';
import { fixture } from '../support/available.ts';

const edited = (preset, changes) => withSettings(presetConfig(preset), Object.entries(changes));

describe('the gallery', () => {
  it('offers every preset once, under its own environment, and the default first', () => {
    const offered = TASKS.flatMap((task) => presetsOf(task).map(({ name }) => [name, task.env]));
    expect(offered[0][0]).toBe(FIRST_PRESET);
    expect(offered.toSorted()).toEqual(
      Object.keys(PRESETS)
        // It is offered only beside a plugin.
        .filter((name) => name !== 'plugin')
        .map((name) => [name, presetConfig(name).env.name])
        .toSorted(),
    );
  });

  it('keeps a preset’s description only while it is true', () => {
    for (const [name, { description }] of Object.entries(PRESETS)) {
      expect(descriptionOf(edited(name, { seed: 5 }), name)).toBe(description);
    }
    const table = { objects: ['cat', 'cow', 'cup'], questions: ['Is it alive?'], answers: ['1', '1', '0'] };
    expect(descriptionOf(edited('twenty-questions', { 'env.table': table }), 'twenty-questions')).toMatch(
      /one of 3 objects/,
    );
    expect(descriptionOf(edited('alfworld-small', { 'env.size': 'tiny' }), 'alfworld-small')).not.toMatch(/8 to 10/);
    const qwen = edited('own-task-smollm', { 'pretrained.model': 'Qwen/Qwen3-0.6B' });
    expect(descriptionOf(qwen, 'own-task-smollm') + needsOf(qwen)).not.toMatch(/SmolLM|270/);
  });

  it.each([
    ['webshop', 'No download.'],
    ['smollm-lora', 'Downloads 270 MB once.'],
    ['webllm-critic', 'Needs a chat model.'],
    ['openenv', 'Needs a server at http://127.0.0.1:8000.'],
  ])('says what %s needs', (name, needs) => expect(needsOf(presetConfig(name))).toBe(needs));
});

describe('a wrong setting', () => {
  function faultsOf(draft) {
    try {
      parseConfig(draft, 'Settings');
    } catch (error) {
      return formFaults(error, draft);
    }
  }

  it.each([
    [{ 'rollout.tasks': 9000 }, ['rollout.tasks', 'rollout.groupSize'], /^Rollouts: Tasks × Group size must/],
    [{ 'evaluation.samples': 1000 }, ['evaluation.episodes', 'evaluation.samples'], /^Evaluation: Episodes × Samples/],
    [{ 'rollout.temperature': 0 }, ['rollout.temperature'], /set Temperature under Evaluation to 0\.$/],
    [{ 'model.kvHeads': 3 }, ['model.kvHeads'], /^[^:]+, under Model: (?!kvHeads)/],
    [{ iterations: null }, ['iterations'], /^Iterations, under Run: use a whole number/],
    [{ 'env.name': 'bandit', 'env.weights': [3, 'x'] }, ['env.weights'], /^Weights, under Environment: use a number/],
    [{ 'chat.url': 'nowhere' }, ['chat.url'], /^Server address(?!.*GYMLET)/],
    [{ 'cast.judge.url': 'nowhere' }, ['cast.judge.url'], /^Server address/],
  ])('%j is told in the form’s words', (changes, paths, summary) => {
    expect(faultsOf(edited(DEFAULT_PRESET, changes))).toMatchObject([
      { paths, summary: expect.stringMatching(summary) },
    ]);
  });

  it('does not hide another', () => {
    expect(faultsOf(edited(DEFAULT_PRESET, { seed: -1, 'loss.entropy': -1 }))).toHaveLength(2);
  });
});

describe('the stored draft', () => {
  const { value } = JSON.parse(readFileSync(fixture('draft-format-1.json'), 'utf8'));

  it('opens in format 1, with what was typed, and the preset’s values for settings that it lacks', () => {
    const restored = storedDraftSchema.parse(value);
    expect(toStore(restored)).toMatchObject(value);
    expect(restored.draft.rollout).toEqual(presetConfig('alfworld-quick').rollout);
  });

  it('is left alone if it is of a later format or names an unknown algorithm, and mended if a list is damaged', () => {
    const withDraft = (changes) => storedDraftSchema.safeParse({ ...value, draft: { ...value.draft, ...changes } });
    expect(storedDraftSchema.safeParse({ ...value, format: 2 }).success).toBe(false);
    expect(withDraft({ algorithm: { name: 'unknown' } }).success).toBe(false);
    expect(withDraft({ env: { name: 'alfworld', kinds: 3 } }).data.draft.env.kinds).toEqual(['look']);
  });

  it('holds no password or token of an address', () => {
    const draft = edited('openenv', { 'env.url': 'http://host/?token=sesame', 'chat.url': 'http://me:sesame@host/v1' });
    expect(JSON.stringify(toStore({ ...value, draft }))).not.toContain('sesame');
  });
});

it('shares a chat server’s address only where the run calls it', () => {
  const server = { 'chat.provider': 'openai', 'chat.url': 'http://mine/v1' };
  expect(sharedConfig(edited('webllm-critic', server), []).chat.url).toBe('http://mine/v1');
  expect(sharedConfig(edited('webshop', server), [])).toEqual(presetConfig('webshop'));
});
