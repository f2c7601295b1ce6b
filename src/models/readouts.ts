/** One pass of a micro-batch, and the losses read from it: on the policy's tokens, on predicted tokens and on values. */
import { chunk, flattenLists, range } from '../core/arrays.ts';
import type { Loss, TrainingRow, WeightedTarget } from '../core/learner.ts';
import { Arena } from '../kernels/device.ts';
import { LOSS_INPUTS, LOSS_KINDS, LOSS_OUTPUTS, type Tensor } from '../kernels/signatures.ts';
import { headFor, logitRows } from './head.ts';
import type { Model } from './model.ts';
import { addRows, gatherRows, linear } from './operations.ts';
import { pack, sharePrefixes } from './passes.ts';
import { forward, infer } from './transformer.ts';

type TokenResult = Record<(typeof LOSS_OUTPUTS)[number], number>;

const NO_POLICY_TERMS = { clipLow: 0, clipHigh: 0, dualClip: 1, entropy: 0, kl: 0 };

/** Row i of `logits` predicts `tokens[i]`. Fills `outputs`, for `tokenResults`, and returns the logits' gradient. */
export function tokenLoss(
  arena: Arena,
  logits: Tensor,
  tokens: readonly number[],
  targets: readonly Partial<WeightedTarget>[],
  loss: Loss,
  outputs: Tensor,
): Tensor {
  const rows = targets.length;
  const inputs = new Float32Array(LOSS_INPUTS.length * rows);
  targets.forEach(({ weight = 0, advantage = 0, gradient, logprob = 0, referenceLogprob = logprob }, i) => {
    const first = LOSS_INPUTS.length * i;
    inputs[first] = weight;
    inputs[first + 1] = advantage;
    inputs[first + 2] = logprob;
    inputs[first + 3] = referenceLogprob;
    // The kernel multiplies the sum of all slopes by the weight.
    if (gradient) inputs[first + 4] = gradient / weight;
  });
  const { starts, items } = flattenLists(targets.map(({ allowed }) => allowed ?? []));
  const { clipLow, clipHigh, dualClip, entropy, kl } = { ...NO_POLICY_TERMS, ...loss };
  const dLogits = arena.zeros(logits.length);
  arena.device.run('tokenLoss', {
    logits,
    tokens: arena.ints(tokens),
    starts: arena.ints(starts),
    allowed: arena.ints(items),
    inputs: arena.floats(inputs),
    outputs,
    dLogits,
    rows,
    vocabulary: logits.length / rows,
    kind: LOSS_KINDS.indexOf(loss.kind),
    temperature: loss.temperature,
    clipLow,
    clipHigh,
    dualClip,
    entropyWeight: entropy,
    klWeight: kl,
  });
  return dLogits;
}

export function tokenResults(outputs: Float32Array): TokenResult[] {
  const results: TokenResult[] = [];
  for (let i = 0; i < outputs.length; i += LOSS_OUTPUTS.length) {
    results.push({
      logprob: outputs[i],
      entropy: outputs[i + 1],
      loss: outputs[i + 2],
      kl: outputs[i + 3],
      clipped: outputs[i + 4],
    });
  }
  return results;
}

/** A row, every position that something is read before, in rising order, and the tokens that those depend on. */
export interface PreparedRow extends TrainingRow {
  positions: number[];
  input: readonly number[];
}

/** Each list is in the order of the row's own. */
export interface Readings {
  targets: TokenResult[];
  predictions: TokenResult[];
  values: { value: number; loss: number }[];
}

export function prepare(row: TrainingRow): PreparedRow {
  const { tokens, targets, predictions = [], values = [] } = row;
  const all = [...targets, ...predictions, ...values].map(({ position }) => position);
  const positions = all.length === targets.length ? all : [...new Set(all)].sort((a, b) => a - b);
  return { tokens, targets, predictions, values, positions, input: tokens.slice(0, positions.at(-1) ?? 0) };
}

/** A row's readings each. If it `learns`, it adds to the model's gradients. */
export async function readOut(
  arena: Arena,
  model: Model,
  rows: readonly PreparedRow[],
  loss: Loss,
  learns: boolean,
): Promise<Readings[]> {
  const { device } = arena;
  const { width } = model.shape;
  const { segments, ids } = sharePrefixes(rows.map(({ input }) => input));
  const asked: number[] = [];
  rows.forEach(({ positions }, i) => positions.forEach((position) => asked.push(segments[i].keyRows[position - 1])));
  const packing = pack(arena, segments, asked, learns);
  const inputs = [arena, model, ids, packing] as const;
  const pass = learns ? forward(...inputs) : undefined;
  const hidden = pass?.hidden ?? infer(...inputs);
  const dHidden = pass && arena.zeros(hidden.length);

  /** For each entry of this list of every row, its row of `hidden`. */
  function locate(list: keyof Readings): number[] {
    const found: number[] = [];
    let first = 0;
    for (const { positions, [list]: places = [] } of rows) {
      let index = 0;
      for (const { position } of places) {
        found.push(packing.outputs[first + (index = positions.indexOf(position, index))]);
      }
      first += positions.length;
    }
    return found;
  }

  /** Those rows of `hidden`, and the backward pass for their gradient. */
  function select(scratch: Arena, found: readonly number[]): { hidden: Tensor; backward(source: Tensor): void } {
    return {
      hidden: gatherRows(scratch, hidden, scratch.ints(found), width),
      backward: (source) => addRows(scratch, source, found, dHidden!),
    };
  }

  function readTokens(list: 'targets' | 'predictions', tokensLoss: Loss): Tensor[] {
    const found = locate(list);
    if (found.length === 0) return [];
    let targets: WeightedTarget[] = [];
    let tokens: number[] = [];
    for (const row of rows) {
      for (const target of row[list] ?? []) {
        targets.push(target);
        tokens.push(row.tokens[target.position]);
      }
    }
    const isListed = targets.every(({ allowed }) => allowed?.length);
    const { head, columns } = headFor(
      arena,
      model,
      isListed ? [tokens, ...targets.map(({ allowed }) => allowed!)] : undefined,
    );
    if (columns) {
      tokens = columns[0];
      targets = targets.map((target, i) => ({ ...target, allowed: columns[i + 1] }));
    }
    return chunk(range(found.length), logitRows(head.outputs)).map((part) => {
      const outputs = arena.empty(LOSS_OUTPUTS.length * part.length);
      Arena.scoped(device, (scratch) => {
        const own = <T>(all: readonly T[]): T[] => all.slice(part[0], part[0] + part.length);
        const selected = select(scratch, own(found));
        const logits = linear(scratch, selected.hidden, head);
        const dLogits = tokenLoss(scratch, logits.out, own(tokens), own(targets), tokensLoss, outputs);
        if (learns) selected.backward(logits.backward(dLogits));
      });
      return outputs;
    });
  }

  function readValues(): Tensor[] {
    const wanted = rows.flatMap(({ values = [] }) => values);
    const inputs = wanted.flatMap(({ weight, target, old, clip }) => [weight, target, old, clip]);
    const losses = arena.empty(wanted.length);
    const dValues = arena.empty(wanted.length);
    if (wanted.length === 0) return [losses, losses];
    if (!model.valueHead) throw new Error('This model has no value head.');
    const selected = select(arena, locate('values'));
    const values = linear(arena, selected.hidden, model.valueHead);
    device.run('valueLoss', { values: values.out, inputs: arena.floats(inputs), losses, dValues, rows: wanted.length });
    if (learns) selected.backward(values.backward(dValues));
    return [values.out, losses];
  }

  const tokenOutputs = [
    ...readTokens('targets', loss),
    ...readTokens('predictions', { kind: 'crossEntropy', temperature: 1 }),
  ];
  const valueOutputs = readValues();
  pass?.backward(dHidden!);
  const bytes = await device.readBytes(...valueOutputs, ...tokenOutputs);
  const [values, losses, ...parts] = bytes.map((buffer) => new Float32Array(buffer));

  const results = parts.flatMap(tokenResults);
  let token = 0;
  let value = 0;
  const targets = rows.map((row) => row.targets.map(() => results[token++]));
  return rows.map((row, i) => ({
    targets: targets[i],
    predictions: (row.predictions ?? []).map(() => results[token++]),
    values: (row.values ?? []).map(() => ({ value: values[value], loss: losses[value++] })),
  }));
}
