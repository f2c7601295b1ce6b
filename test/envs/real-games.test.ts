import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Random } from '../../src/core/random.ts';
import { compactView } from '../../src/envs/alfworld/compact-view.ts';
import { readGameFile } from '../../src/envs/alfworld/game-file.ts';
import { play, randomPlayer } from '../support/alfworld.ts';
import { available } from '../support/available.ts';

const KINDS = {
  pick_and_place_simple: 'pick',
  look_at_obj_in_light: 'look',
  pick_clean_then_place_in_recep: 'clean',
  pick_heat_then_place_in_recep: 'heat',
  pick_cool_then_place_in_recep: 'cool',
  pick_two_obj_and_place: 'pick-two',
};

const records = (name) => JSON.parse(readFileSync(join(available.data.alfworld, name), 'utf8'));
const load = (dialect, id) =>
  readGameFile(readFileSync(join(available.data.games, dialect, id, 'game.tw-pddl'), 'utf8'), id);

describe.runIf(available.data)('the real games', () => {
  it('are won by all 137 walkthroughs, at the last step and with no refusal', () => {
    const index = records('index.json');
    expect(index).toHaveLength(137);
    for (const { id, task, task_type: type, walkthrough_readable: commands } of index) {
      const game = load('new', id);
      const { steps, last } = play(game, commands);
      expect([game.kind, `${game.sentence}.`, game.dialect], id).toEqual([KINDS[type], task, 'new']);
      expect(
        steps.map(({ valid, done }) => [valid, done]),
        id,
      ).toEqual(commands.map((_, t) => [true, t === commands.length - 1]));
      expect(last.milestone, id).toBeDefined();
    }
  });

  it('replay all 63 recorded transcripts word for word', () => {
    const transcripts = records('transcripts.json');
    expect(transcripts).toHaveLength(63);
    for (const { id, dialect, intro, steps, recorded_success: won } of transcripts) {
      const played = play(
        load(dialect, id),
        steps.map(({ action }) => action),
      );
      // The recorder cut the welcome line and hid the numbers of locations.
      expect(played.opening.text.split('\n\n').slice(1).join('\n'), id).toBe(intro);
      const replies = played.steps.map(({ observation }) => observation.text.replace(/loc \d+/, 'the location'));
      expect(replies, id).toEqual(steps.map(({ observation }) => observation));
      expect(
        played.steps.some(({ success }) => success),
        id,
      ).toBe(won);
    }
  });

  it('have no word that the compact view does not know', () => {
    const words = new Set();
    for (const { id } of records('index.json')) {
      const game = load('new', id);
      for (const { name } of [...game.items, ...game.receptacles]) name.split(' ').forEach((word) => words.add(word));
      for (const { text, actions } of play(game, randomPlayer(new Random(id)), 50).observations) {
        [compactView.observation(text), ...compactView.actions(actions)]
          .join(' ')
          .split(' ')
          .forEach((word) => words.add(word));
      }
    }
    expect(words.size).toBeGreaterThan(130);
    expect([...words].filter((word) => !compactView.words.includes(word))).toEqual([]);
  });
});
