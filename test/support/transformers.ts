import { createInterface } from 'node:readline';
import { afterAll, beforeAll } from 'vitest';
import { startPython } from './serving.ts';

/** One Python for a whole suite, which says what `transformers` and PEFT make of `{ model, text, adapter?, conversations? }`. */
export function withTransformers() {
  let child, answers;
  let log = '';
  beforeAll(() => {
    child = startPython('python/score_with_transformers.py');
    child.stderr.on('data', (text) => (log += text));
    answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  });
  afterAll(() => void child.kill());
  return async (job) => {
    child.stdin.write(`${JSON.stringify(job)}\n`);
    const { value } = await answers.next();
    if (!value) throw new Error(`Python ended without an answer: ${log}`);
    return JSON.parse(value);
  };
}
