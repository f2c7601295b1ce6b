import fc from 'fast-check';
import { expect, it } from 'vitest';
import { END, START, TURN, WordTokenizer } from '../../src/models/tokenizer.ts';
import { Transcript } from '../../src/prompting/transcript.ts';
import { WordPrompter } from '../../src/prompting/word-prompter.ts';

const plainView = { words: [], observation: (text) => text, actions: (actions) => [...actions] };
const tokenizer = WordTokenizer.over(['a', 'b', 'c']);
const [a, b, c] = tokenizer.encode('a b c');
const ask = (mode, actions, transcript = new Transcript(32)) =>
  new WordPrompter(plainView, tokenizer, { actions: mode, maxReplyTokens: 4 }).ask(transcript, { text: 'c', actions });

it('separates turns, and scores the replies alone', () => {
  const transcript = new Transcript(32);
  for (const action of ['a b', 'b']) transcript.answer(ask('free', ['a b', 'b'], transcript).replyFor(action));
  const [{ tokens, replies }] = transcript.sequences;
  expect(tokens).toEqual([START, c, TURN, a, b, END, c, TURN, b, END]);
  expect(replies.map(({ targets }) => targets.map(({ position }) => position))).toEqual([
    [3, 4, 5],
    [8, 9],
  ]);
});

it('keeps the sampled ids even where their text would encode differently', () => {
  const twoForms = new WordTokenizer([...tokenizer.words, 'a']);
  expect(twoForms.encode(twoForms.decode([a]))).not.toEqual([a]);
  const transcript = new Transcript(32);
  const prompter = new WordPrompter(plainView, twoForms, { actions: 'free', maxReplyTokens: 4 });
  const reply = { tokens: [a, END], targets: [] };
  expect(prompter.ask(transcript, { text: 'c', actions: ['a'] }).decisionOf(reply).action).toBe('a');
  transcript.answer(reply);
  expect(prompter.ask(transcript, { text: 'c', actions: ['a'] }).prompt).toEqual([START, c, TURN, a, END, c, TURN]);
});

it('ends only the choices that start another, and merges those that read alike', () => {
  const question = ask('constrained', ['a', 'a b', 'c', 'unheard', 'unseen']);
  expect(question.reply.choices).toEqual([[a, END], [a, b], [c], [0]]);
  expect(question.decisionOf({ choice: 3 }).action).toBe('unheard');
  expect(question.replyFor('a b').targets).toEqual([
    { position: 3, allowed: [a, c, 0] },
    { position: 4, allowed: [END, b] },
  ]);
});

it('cuts the context so that every prompt fits, keeps the task and the last turn, and starts the row that trains', () => {
  const stretch = fc.array(fc.integer({ min: 4, max: 9 }), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(fc.array(fc.tuple(stretch, stretch), { minLength: 12, maxLength: 40 }), (turns) => {
      const transcript = new Transcript(24);
      const prompts = turns.map(([observation, tokens]) => {
        const prompt = [...transcript.prompt(observation, 4)];
        transcript.answer({ tokens, targets: [] });
        return prompt;
      });
      expect(transcript.sequences.length).toBeGreaterThan(1);
      const steps = transcript.sequences.flatMap(({ tokens, replies }) =>
        replies.map(({ step }) => ({ step, tokens })),
      );
      expect(steps.map(({ step }) => step)).toEqual([...turns.keys()]);
      for (const { step, tokens } of steps) {
        const [prompt, [observation, reply]] = [prompts[step], turns[step]];
        expect(prompt.length + 4).toBeLessThanOrEqual(24);
        expect(prompt.slice(1, 1 + turns[0][0].length)).toEqual(turns[0][0]);
        expect(prompt.slice(-observation.length - 1)).toEqual([...observation, TURN]);
        expect(tokens.slice(0, prompt.length + reply.length)).toEqual([...prompt, ...reply]);
      }
    }),
  );
});

it('says how much context a step needs when it cannot fit', () => {
  expect(() => new Transcript(8).prompt(Array(12).fill(a), 2)).toThrow(/needs 16 tokens, and model.context is 8/);
});
