import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratchFolder } from '../support/available.ts';
import { starter } from '../support/plugins.ts';
import { expectRefusal, fileWith, gymlet, readJson } from '../support/program.ts';

const SHORT = '--preset alfworld-quick --device cpu --seeds 1 --set iterations=2 --set evaluation.episodes=8'.split(
  ' ',
);

async function compare(code, ...flags) {
  const out = scratchFolder();
  const plugin = fileWith(code, 'mine.ts');
  const result = await gymlet(['compare', ...SHORT, '--plugin', plugin, '--out', out, ...flags]);
  expect(result.code, result.stderr).toBe(0);
  return { out, ...result };
}
const weightsOf = (out, label) => readFileSync(join(out, label, 'seed-1/model/model.safetensors'));

const TEXTBOOK_GRPO = `import { episodeTerm } from 'gymlet/plugin';
  export const estimator = (group) =>
    episodeTerm(group, { statsOver: 'trajectories', normalizeByStd: true, epsilon: 1e-6, invalidPenalty: 0.01 });`;

describe('a plugin’s estimator beside GRPO', () => {
  it.each([
    ['from the textbook', TEXTBOOK_GRPO],
    ['from the Editor, which pools by steps', starter('grpo')],
  ])('trains the same weights if it is GRPO %s', async (_, code) => {
    const { out, stdout } = await compare(code, '--algorithms', 'plugin,grpo');
    expect(weightsOf(out, 'plugin').equals(weightsOf(out, 'grpo'))).toBe(true);
    expect(stdout).toMatch(/\| algorithm.name +\| plugin +\| grpo/);
    expect(stdout).not.toMatch(/\| (loss|optimizer)\./);
  });

  it('shows every other difference, and which rows learned from the plugin’s reward', async () => {
    const code = `${TEXTBOOK_GRPO} export const reward = ({ steps }) => -steps.length; export const penalty = () => 0;`;
    const variant = ['--variant', 'plain grpo plugin.reward=false loss.entropy=0.5'];
    const { stdout, stderr } = await compare(code, '--algorithms', 'plugin,grpo', ...variant);
    expect(stdout).toMatch(/\| plugin \+ own reward +\| \d+%.*\n\| grpo \+ own reward +\| \d+%.*\n\| plain +\| \d+%/);
    expect(stdout).toMatch(/\| loss.entropy +\| 0.01 +\| 0.01 +\| 0.5 /);
    expect(stdout).toMatch(/\| plugin.reward +\| true +\| true +\| – /);
    expect(stderr).toContain('mine.ts: Gymlet does not use these exports: "penalty".');
  });
});

it('has no warm start without a scripted player, calls the row random, and learns actions that look alike', async () => {
  const code = `export const environment = { create() {
    let right;
    return {
      reset({ seed }) {
        const stem = 'id' + (100 + (seed * 37) % 900);
        const actions = seed % 2 ? [stem + 8, stem + 9] : ['go left', 'go  left'];
        right = actions[1];
        return { text: 'choose', actions };
      },
      step: (action) => ({ observation: { text: 'end' }, done: true, reward: +(action === right), success: action === right }),
    };
  } };`;
  const { out, stdout } = await compare(code, '--algorithms=grpo', '--iterations=15', '--set=evaluation.episodes=60');
  expect(stdout).toMatch(/\| untrained .*\n\| grpo +\| 100%.*\n\| random +\| [3-6]\d%/);
  expect(readJson(out, 'grpo/seed-1/config.json').env.described.hasPlayer).toBe(false);
});

describe('refused before any training', () => {
  it.each(['results.md', 'Curves.SVG', 'nul', 'a.'])('the label %s', async (label) => {
    const out = join(scratchFolder(), 'out');
    await expectRefusal(
      ['compare', ...SHORT, '--variant', `${label} grpo`, '--out', out],
      /is a name that the results/,
    );
    expect(existsSync(out)).toBe(false);
  });

  it('a folder in the place of a result', async () => {
    const out = scratchFolder();
    mkdirSync(join(out, 'results.csv'));
    await expectRefusal(['compare', ...SHORT, '--algorithms', 'grpo', '--out', out], /results.csv is in the way/);
    expect(existsSync(join(out, 'grpo'))).toBe(false);
  });
});
