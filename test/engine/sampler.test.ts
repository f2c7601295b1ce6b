import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { range, sum } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { trieOf } from '../../src/models/trie.ts';
import { onEachPath } from '../support/devices.ts';
import { ODD, randomLearner, randomTokens } from '../support/models.ts';

const CHOICES = [[1], [2, 3], [2, 4, 5], [2, 4, 6, 9], [7, 8, 8]];

const rowOf = ({ prompt }, { tokens, targets }) => ({ tokens: [...prompt, ...tokens], targets });
const logprobsOf = (replies) => replies.map(({ targets }) => targets.map(({ logprob }) => logprob));

onEachPath('the sampler', (on) => {
  async function sampleOnce(requests, temperature = 1) {
    const learner = randomLearner(on.device);
    const sampler = learner.sampler(requests.length);
    const replies = await sampler.sample(
      requests.map((request, slot) => ({ slot, random: new Random(slot), ...request })),
      temperature,
    );
    sampler.close();
    return { learner, replies };
  }

  it('agrees with the trainer over many turns, whatever the masks, temperature and edits to the prompt', async () => {
    const learner = randomLearner(on.device);
    await fc.assert(
      fc.asyncProperty(fc.nat(), fc.constantFrom(0.5, 1, 2), async (seed, temperature) => {
        const random = new Random(seed);
        const sampler = learner.sampler(random.between(1, 5));
        const histories = range(5).map(() => []);
        for (let turn = 0; turn < 4; turn++) {
          const requests = range(5)
            .filter(() => random.chance(0.8))
            .map((slot) => {
              const kept = (random.chance(0.3) ? random.pick(histories) : histories[slot]).slice(
                0,
                random.chance(0.3) ? random.between(0, 5) : 18,
              );
              const free = { stop: [0], maxTokens: random.between(1, 11) };
              const choices = random.shuffled(CHOICES).slice(0, random.between(1, 5));
              const prompt = [...kept, ...randomTokens(random, random.between(kept.length ? 0 : 1, 3))];
              return { slot, prompt, random, reply: random.chance(0.3) ? free : { choices } };
            });
          const replies = await sampler.sample(requests, temperature);
          const rows = requests.map((request, i) => rowOf(request, replies[i]));
          expect(logprobsOf(replies)).toBeAllClose(await learner.score(rows, temperature), 1e-4);
          requests.forEach(({ slot, reply }, i) => {
            if (reply.choices) expect(replies[i].tokens).toEqual(reply.choices[replies[i].choice]);
            histories[slot] = rows[i].tokens;
          });
        }
        sampler.close();
      }),
      { numRuns: 15 },
    );
  });

  it('draws each choice as often as its probability says, and those add up to 1', async () => {
    const count = 3000;
    const { replies } = await sampleOnce(
      range(count).map(() => ({ prompt: [3, 1], reply: { choices: CHOICES } })),
      2,
    );
    const drawn = CHOICES.map((_, index) => replies.filter(({ choice }) => choice === index));
    const probabilities = drawn.map(([reply]) => Math.exp(sum(logprobsOf([reply])[0])));
    expect(sum(probabilities)).toBeAllClose(1, 1e-5);
    expect(drawn.map(({ length }) => length / count)).toBeAllClose(probabilities, 0.025);
  });

  it('reads a GPU back once for a whole batch of constrained replies, and the CPU at each fork', async () => {
    const before = on.device.traffic.readBacks;
    await sampleOnce(
      range(200).map(() => ({ prompt: [3, 1], reply: { choices: CHOICES } })),
      100,
    );
    expect(on.device.traffic.readBacks - before).toBe(on.kind === 'gpu' ? 1 : 3);
  });

  it('plays the same episodes whether it looks at each token or draws several at once', async () => {
    const learner = randomLearner(on.device);
    async function play(readsAtOnce, slots) {
      const manner = vi.spyOn(on.device, 'readsAtOnce', 'get').mockReturnValue(readsAtOnce);
      const sampler = learner.sampler(slots);
      const episodes = range(6).map((slot) => ({ slot, prompt: [1, slot % 2], random: new Random(slot) }));
      for (const reply of [{ choices: CHOICES }, { stop: [3], maxTokens: 10 }, { choices: CHOICES }]) {
        const replies = await sampler.sample(
          episodes.map((episode) => ({ ...episode, reply })),
          1,
        );
        episodes.forEach(({ prompt }, i) => prompt.push(...replies[i].tokens, 5));
      }
      sampler.close();
      manner.mockRestore();
      return episodes.map(({ prompt }) => prompt);
    }
    const played = await play(true, 6);
    expect(new Set(played.map(String)).size).toBe(6);
    expect(await play(false, 6)).toEqual(played);
    // One slot's cache cannot hold them all, so they push each other out.
    expect(await play(on.device.readsAtOnce, 1)).toEqual(played);
  });

  it('ends free text at the first of several stop tokens, and trains on that token too', async () => {
    const stop = [2, 3];
    const { replies } = await sampleOnce(
      range(60).map(() => ({ prompt: [2, 5], reply: { stop, maxTokens: 12 } })),
      3,
    );
    for (const { tokens, targets } of replies) {
      expect(tokens.slice(0, -1).filter((token) => stop.includes(token))).toEqual([]);
      if (tokens.length < 12) expect(stop).toContain(tokens.at(-1));
      expect(targets.map(({ position }) => position)).toEqual(tokens.map((_, i) => 2 + i));
    }
    expect(replies.map(({ tokens }) => tokens.at(-1))).toEqual(expect.arrayContaining(stop));
    expect(replies.map(({ tokens }) => tokens.length)).toContain(12);
  });

  it('refuses a prompt past the context, and so does the trainer: neither cuts it', async () => {
    const prompt = randomTokens(new Random(1), ODD.context + 4);
    await expect(sampleOnce([{ prompt, reply: { choices: CHOICES } }])).rejects.toThrow(/36 tokens.*context of 32/);
    const row = { tokens: prompt, targets: [{ position: 35 }] };
    await expect(randomLearner(on.device).score([row], 1)).rejects.toThrow(/context of 32/);
  });
});

it.each([[[[1], [1, 2]]], [[[1, 2], [1]]], [[[1], [1]]]])('a trie refuses the ambiguous choices %j', (choices) => {
  expect(() => trieOf(choices)).toThrow(/starts another/);
});
