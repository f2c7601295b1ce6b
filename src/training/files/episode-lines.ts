/** Episodes as JSONL, one on a line: what the microscope imports and exports. */
import { z } from 'zod';
import { groupBy, sum } from '../../core/arrays.ts';
import { InputError, quote } from '../../core/errors.ts';
import { checkFormat, isRecord, parseJson, validate } from '../../core/parse.ts';
import type { CreditedEpisode } from '../inspect/sample-group.ts';

const FORMAT = 1;
export const MAX_EPISODE_BYTES = 32 * 2 ** 20;
/** Of one group. */
const MAX_EPISODES = 64;
const MAX_STEPS = 4000;

const folded = (key: string): string => key.toLowerCase().replace(/[\s_-]/g, '');

/** Takes `state_key` or `StateKey` for `stateKey`, and a null for a field that is left out. */
function lenient<Shape extends z.ZodRawShape>(shape: Shape, advice: string) {
  const names = new Map(Object.keys(shape).map((name) => [folded(name), name]));
  function renamed(value: unknown): unknown {
    if (!isRecord(value)) return value;
    const known = Object.entries(value).map(([key, field]) => [names.get(folded(key)), field] as const);
    return Object.fromEntries(known.filter(([name, field]) => name && (field !== null || name === 'reward')));
  }
  return z.preprocess(renamed, z.object(shape, advice));
}

const key = z.union([z.string(), z.number().transform(String)], 'use text or a number');
const number = z.number('use a number within ±1e9').min(-1e9).max(1e9);

const stepSchema = lenient(
  {
    action: key.default(''),
    observation: key.default(''),
    stateKey: key.optional(),
    reward: number.nullish(),
    milestone: z.union([z.boolean(), z.string()], 'use true, false or a name').optional(),
    valid: z.boolean('use true or false').default(true),
    value: number.optional(),
    logprob: number.optional(),
    advantage: number.optional(),
    agent: z.int('use a whole number from 0 to 99').min(0).max(99).optional(),
    actions: z.array(z.string()).max(1000).optional(),
  },
  'use an object, such as {"action":"open door","reward":0}',
);

const episodeSchema = lenient(
  {
    group: key.transform((name) => name.normalize().replace(/\s+/g, ' ').trim()).default(''),
    intro: z.string('use text').default(''),
    success: z.boolean('use true or false').optional(),
    reward: number.nullish(),
    rewards: z.array(number).min(1).max(1024).optional(),
    steps: z.array(stepSchema, 'use a list of steps').min(1, 'give the episode a step'),
  },
  'use an object, such as {"group":"a","steps":[…]}',
);

/** What trainers such as verl and TRL call the parts of a line, the likeliest name first. */
const LINE_FIELDS = {
  prompt: ['prompt', 'input', 'question', 'query', 'problem'],
  reply: ['completion', 'output', 'response', 'reply'],
  reward: ['reward', 'score', 'totalreward', 'episodereward', 'return'],
  advantage: ['advantage'],
  step: ['step', 'globalstep', 'iteration'],
  group: ['group', 'groupid', 'taskid', 'promptid'],
};

/** A text, or a list of messages. */
function saidIn(value: unknown): string {
  if (Array.isArray(value)) return value.map(saidIn).join('\n\n');
  return isRecord(value) ? saidIn(value.content ?? JSON.stringify(value)) : String(value ?? '').trim();
}

/**
 * A line in this format's own terms. A line of a trainer's dump, with a prompt, a reply and its reward, is an episode
 * of one step. The replies to one prompt in one training step are a group. `groups` numbers them as they are met.
 */
function asEpisode(value: unknown, place: string, groups: Map<string, number>): unknown {
  if (!isRecord(value)) return value;
  const fields = new Map(Object.entries(value).map(([name, field]) => [folded(name), field]));
  const [prompt, reply, reward, advantage, step, name] = Object.values(LINE_FIELDS).map((names) =>
    fields.get(names.find((one) => fields.has(one)) ?? ''),
  );
  // Trainers number their groups afresh in each step.
  const group = key.safeParse(name).success && key.safeParse(step).success ? `${name}, step ${step}` : name;
  if (fields.has('steps')) return { ...Object.fromEntries(fields), group, reward };
  if (prompt === undefined && reply === undefined) {
    return reward === undefined ? value : { ...Object.fromEntries(fields), group, reward, steps: [{ advantage }] };
  }
  if (prompt === undefined || reply === undefined || (typeof reward !== 'number' && reward !== null)) {
    throw new InputError(`${place} needs a "prompt", a "completion" and a number as its "reward", or else "steps".`);
  }
  const intro = saidIn(prompt);
  const identity = JSON.stringify([step, intro.replace(/\s+/g, ' ')]);
  if (!groups.has(identity)) groups.set(identity, groups.size + 1);
  return { group: group ?? groups.get(identity), intro, steps: [{ action: saidIn(reply), reward, advantage }] };
}

type Reward = number | null;

/** The episode's own reward goes to its last step, unless its steps already add up to it. */
function stepRewards(written: (Reward | undefined)[], whole: Reward | undefined, place: string): Reward[] {
  if (whole === undefined && written.includes(undefined)) {
    throw new InputError(
      `${place}: step ${written.indexOf(undefined) + 1} has no "reward". Give every step one, or give the episode a "reward".`,
    );
  }
  const rewards = written.map((reward) => (reward === undefined ? 0 : reward));
  if (whole === undefined) return rewards;
  if (whole === null || !rewards.some(Boolean)) return [...rewards.slice(1).map(() => 0), whole];
  const total = sum(rewards.map((reward) => reward ?? 0));
  if (Math.abs(total - whole) <= 1e-6 * Math.max(1, Math.abs(whole))) return rewards;
  throw new InputError(
    `${place}: the episode’s reward is ${whole}, but its steps’ rewards add up to ${Number(total.toPrecision(12))}. Make them agree, or leave one of the two out.`,
  );
}

function readEpisode(value: unknown, place: string, index: number, groups: Map<string, number>): CreditedEpisode {
  checkFormat(value, FORMAT, place);
  const { steps, success, reward, ...rest } = validate(episodeSchema, asEpisode(value, place, groups), place);
  const rewards = stepRewards(
    steps.map((step) => step.reward),
    reward,
    place,
  );
  return {
    ...rest,
    task: { kind: 'imported' },
    success: success ?? sum(rewards.map((paid) => paid ?? 0)) > 0,
    steps: steps.map(({ stateKey, milestone, actions: _offered, advantage: _trained, ...step }, t) => ({
      ...step,
      // Where the file says nothing of a state, no other step shares it.
      stateKey: stateKey ?? ((t ? steps[t - 1].observation : rest.intro) || `episode ${index + 1}, step ${t + 1}`),
      // Estimators take null for a missing reward.
      reward: rewards[t] as number,
      milestone: milestone === true ? 'milestone' : milestone || undefined,
    })),
    advantages: steps.every(({ advantage }) => advantage !== undefined)
      ? steps.map(({ advantage }) => advantage!)
      : undefined,
    offered: steps.every(({ actions }) => actions) ? steps.map(({ actions }) => actions!) : undefined,
  };
}

/** Also a JSON list of episodes, or the file that `gymlet advantages` reads. */
function entriesOf(text: string, source: string): [value: unknown, place: string][] {
  let whole: unknown;
  try {
    whole = JSON.parse(text);
  } catch {
    if (/^\s*[[{]\s*\n|^\s*$/.test(text)) parseJson(text, source);
    return text.split(/\r\n?|\n/).flatMap((line, i) => {
      const place = `${source}, line ${i + 1}`;
      return line.trim() ? [[parseJson(line, place), place]] : [];
    });
  }
  const list = isRecord(whole) && 'trajectories' in whole ? whole.trajectories : whole;
  return (Array.isArray(list) ? list : [list]).map((value, i) => [value, `${source}, episode ${i + 1}`]);
}

export function readGroups(text: string, source: string): CreditedEpisode[][] {
  const groups = new Map<string, number>();
  const episodes = entriesOf(text, source).map(([value, place], i) => readEpisode(value, place, i, groups));
  if (episodes.length === 0) throw new InputError(`${source} holds no episode. Check that it is the right file.`);
  return [...groupBy(episodes, ({ group }) => group)].map(([name, group]) => {
    if (group.length > MAX_EPISODES || sum(group.map(({ steps }) => steps.length)) > MAX_STEPS) {
      throw new InputError(
        `${source}: group ${quote(name)} is over the limit of ${MAX_EPISODES} episodes or ${MAX_STEPS} steps. Give each task a "group" of its own.`,
      );
    }
    if (new Set(group.map(({ rewards }) => rewards?.length)).size > 1) {
      throw new InputError(`${source}: give every episode of group ${quote(name)} equally many "rewards", or none.`);
    }
    return group;
  });
}

export function episodeLines(group: readonly CreditedEpisode[]): string {
  return group
    .map(({ group: name, intro, success, rewards, steps, advantages, offered }) => {
      const written = steps.map((step, t) => ({ ...step, advantage: advantages?.[t], actions: offered?.[t] }));
      return `${JSON.stringify({ format: FORMAT, group: name, intro, success, rewards, steps: written })}\n`;
    })
    .join('');
}
