/** Against τ-bench's own databases, tasks and recorded episodes. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { withContent } from '../../src/cli/content.ts';
import { groupBy } from '../../src/core/arrays.ts';
import { writeCall } from '../../src/envs/tau-bench/calls.ts';
import { DOMAINS } from '../../src/envs/tau-bench/domain.ts';
import { tauBench } from '../../src/envs/tau-bench/index.ts';
import { dumps } from '../../src/envs/tau-bench/python.ts';
import { available } from '../support/available.ts';
import { readJson } from '../support/program.ts';
import { envOf, playThrough } from '../support/worlds.ts';

const load = async (domain) =>
  envOf(
    (
      await withContent({
        env: { name: 'tau-bench', maxSteps: 500, data: join(available.data.root, 'tau-bench', domain) },
      })
    ).env,
  );
const counted = (values) =>
  Object.fromEntries([...groupBy(values, String)].map(([value, { length }]) => [value, length]));

/** When the episodes were recorded, a connection on the next day showed the seats and prices of the first. */
function withFirstDay(trips, flights) {
  return dumps(
    JSON.parse(trips).map(([first, second]) => [
      first,
      { ...second, ...flights[second.flight_number].dates[first.date] },
    ]),
  );
}

describe.runIf(available.data)('τ-bench’s data', () => {
  it.each(['retail', 'airline'])('has the same %s tools, with the same parameters', (domain) => {
    const theirs = readJson(available.data.root, 'tau-bench', domain, 'tool_schemas.json').map(
      (tool) => tool.function ?? tool,
    );
    const ours = Object.entries(DOMAINS[domain].tools).map(([name, { parameters }]) => [
      name,
      Object.keys(parameters.shape),
    ]);
    expect(Object.fromEntries(ours)).toEqual(
      Object.fromEntries(theirs.map(({ name, parameters }) => [name, Object.keys(parameters.properties)])),
    );
  });

  it('replays the 200 recorded airline episodes', async () => {
    const settings = { ...(await load('airline')), customer: 'chat' };
    const recorded = JSON.parse(
      gunzipSync(readFileSync(join(available.data.root, 'tau-bench/airline/recorded_gpt-4o.json.gz'))),
    );
    const [results, rewards] = [[], []];
    for (const { task_id, traj, info, reward } of recorded) {
      const said = traj.filter(({ role }) => role === 'user').map(({ content }) => content);
      const turns = traj.flatMap(({ role, content, tool_calls: calls }, i) => {
        if (role !== 'assistant') return [];
        return {
          action: JSON.stringify(calls?.[0].function ?? { name: 'respond', arguments: { content } }),
          reply: calls && traj[i + 1].content,
        };
      });
      const customer = { reply: async () => said.shift() };
      const { steps, last } = await playThrough(
        settings,
        info.task,
        turns.map(({ action }) => action),
        customer,
      );
      turns.forEach(({ reply }, t) => {
        if (typeof reply !== 'string') return;
        const { text } = steps[t];
        if (text === reply) results.push('same');
        else if (text === reply.replace('"province":', '"state":')) results.push('province for state');
        else results.push(withFirstDay(text, settings.data.database.flights) === reply ? 'first day’s fares' : reply);
      });
      rewards.push(last.reward === reward ? `both ${reward}` : `task ${task_id}: ${reward} ≠ ${last.reward}`);
    }
    expect(counted(rewards)).toEqual({ 'both 0': 116, 'both 1': 84 });
    expect(counted(results)).toEqual({ same: 1037, 'province for state': 120, 'first day’s fares': 7 });
  });

  it.each([
    ['retail', 500, 115],
    ['airline', 37, 13],
  ])(
    'pays each %s task’s own actions, and nothing for doing none where one changes something',
    async (domain, ...sizes) => {
      const settings = await load(domain);
      expect([settings.data.train.length, settings.data.heldOut.length]).toEqual(sizes);
      const idle = [];
      for (const ticket of tauBench.everyTask(settings)) {
        const calls = ticket.actions
          .filter(({ name }) => !name.startsWith('transfer'))
          .map(({ name, kwargs }) => writeCall(name, kwargs));
        const ending = `${ticket.outputs.join(' ')} Goodbye.`;
        const { steps, last } = await playThrough(settings, ticket, [...calls, ending]);
        expect(last.success).toBe(true);
        const changes = steps.some(
          ({ action, valid }) => valid && /^(book|cancel|exchange|modify|return|send|update)_/.test(action),
        );
        if ((await playThrough(settings, ticket, [ending])).last.success === changes) idle.push(ticket.instruction);
      }
      expect(idle).toEqual([]);
    },
  );
});
