/** What rounding the frozen weights does to a real model's log-probabilities, memory and speed: `npm run bench:precision -- MODEL…`. */
import { nodePlatform } from '../src/cli/platform.ts';
import { nodeThreads } from '../src/cli/threads.ts';
import { mean } from '../src/core/arrays.ts';
import { bytesText } from '../src/core/format.ts';
import { Random } from '../src/core/random.ts';
import { WasmDevice } from '../src/kernels/wasm/wasm-device.ts';
import { openInference, scoreTokens } from '../src/models/pretrained/inference.ts';
import { PRECISIONS } from '../src/models/pretrained/precision.ts';
import { loadPretrained } from '../src/models/pretrained/pretrained.ts';
import { printTable } from './cli.ts';

/** Written for this benchmark, so that no model can have learned it by heart. */
const TEXT = `The ferry left the harbour twenty minutes late, because a lorry full of onions had stalled on the ramp. Marta spent the \
crossing with her notebook open, trying to work out why the bakery lost money on Tuesdays. Flour cost the same every day, and so \
did the rent. She finally noticed that the school across the street closed early on that day, so that nobody came in for rolls at four.
Question: A tank holds 240 litres and drains at 8 litres a minute. How long does it take until a quarter is left?
Answer: Three quarters of 240 is 180 litres, and 180 divided by 8 is 22.5, so it takes 22.5 minutes.
def longest_word(sentence):
    words = sentence.split()
    return max(words, key=len) if words else ""
You arrive at the kitchen counter. On it, you see a mug, a knife and two tomatoes. Your task is to cool a tomato and put it on the table.`;
const WRITTEN_TOKENS = 8;
const THREAD_SCRIPT = new URL('../dist/cli/kernel-thread.js', import.meta.url);

async function timed<T>(work: () => Promise<T>): Promise<[result: T, seconds: number]> {
  const start = performance.now();
  return [await work(), (performance.now() - start) / 1000];
}

const given = process.argv.slice(2);
const rows: string[][] = [];
for (const model of given.length
  ? given
  : ['HuggingFaceTB/SmolLM2-135M-Instruct', 'HuggingFaceTB/SmolLM2-1.7B-Instruct']) {
  let exact: number[] | undefined;
  for (const precision of PRECISIONS) {
    const device = Object.assign(await WasmDevice.open(nodeThreads(THREAD_SCRIPT)), { fuses: true });
    const [base, loading] = await timed(() => loadPretrained(device, nodePlatform().locate(model), {}, precision));
    const bytes = device.peakBytes;
    const tokens = base.tokenizer.encode(TEXT);
    // The first pass lets the JavaScript engine optimise the kernels.
    await scoreTokens(device, base, tokens.slice(0, 8));
    const [logprobs, scoring] = await timed(() => scoreTokens(device, base, tokens));
    const sampler = openInference(device, base, 2 * WRITTEN_TOKENS).sampler(1);
    const request = {
      slot: 0,
      prompt: tokens.slice(0, 1),
      reply: { stop: [], maxTokens: WRITTEN_TOKENS },
      random: new Random(1),
    };
    const [, writing] = await timed(() => sampler.sample([request], 1));
    device.close();

    exact ??= logprobs;
    const change = mean(logprobs.map((logprob, i) => Math.abs(logprob - exact![i])));
    const speeds = [loading, tokens.length / scoring, WRITTEN_TOKENS / writing].map((value) => value.toPrecision(2));
    rows.push([
      model,
      String(precision),
      bytesText(bytes),
      change.toFixed(3),
      mean(logprobs).toFixed(3),
      ...speeds.map(Number).map(String),
    ]);
  }
}
printTable(
  [
    'Model',
    'Bits',
    'Weights',
    'Mean change',
    'Mean log-probability',
    'Loading, s',
    'Read, tokens/s',
    'Written, tokens/s',
  ],
  rows,
);
