import { flattenLists } from '../core/arrays.ts';
import type { Loss, WeightedTarget } from '../core/learner.ts';
import type { Arena } from '../kernels/device.ts';
import { LOSS_INPUTS, LOSS_OUTPUTS, type Tensor } from '../kernels/signatures.ts';

export type TokenResult = Record<(typeof LOSS_OUTPUTS)[number], number>;

const NO_POLICY_TERMS = { clipLow: 0, clipHigh: 0, dualClip: 1, entropy: 0, kl: 0 };

/** Row i of `logits` predicts `tokens[i]`. `outputs` is for `tokenResults`. */
export function tokenLoss(
  arena: Arena,
  logits: Tensor,
  tokens: readonly number[],
  targets: readonly Partial<WeightedTarget>[],
  loss: Loss,
): { outputs: Tensor; dLogits: Tensor } {
  const rows = targets.length;
  const inputs = new Float32Array(LOSS_INPUTS.length * rows);
  targets.forEach(({ weight = 0, advantage = 0, logprob = 0, referenceLogprob = logprob }, i) => {
    inputs.set([weight, advantage, logprob, referenceLogprob], LOSS_INPUTS.length * i);
  });
  const { starts, items } = flattenLists(targets.map(({ allowed }) => allowed ?? []));
  const { clipLow, clipHigh, dualClip, entropy, kl } = loss.kind === 'clipped' ? loss : NO_POLICY_TERMS;
  const [outputs, dLogits] = [arena.empty(LOSS_OUTPUTS.length * rows), arena.zeros(logits.length)];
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
    clipped: Number(loss.kind === 'clipped'),
    temperature: loss.temperature,
    clipLow,
    clipHigh,
    dualClip,
    entropyWeight: entropy,
    klWeight: kl,
  });
  return { outputs, dLogits };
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
