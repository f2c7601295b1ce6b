/** Settings that must grow with the rows of a person's file. */
import type { CompactView, RowText } from '../../core/env.ts';
import { cachedFor } from '../../core/memo.ts';
import { environmentNamed } from '../../envs/registry.ts';
import { MAX_TINY_CONTEXT } from '../../models/architecture.ts';
import { MAX_CONTEXT } from '../../models/model.ts';
import { PieceTokenizer } from '../../models/piece-tokenizer.ts';
import { WordTokenizer, type Tokenizer } from '../../models/tokenizer.ts';
import { MAX_EVALUATION_EPISODES, type Config } from '../config/config.ts';
import { valueAt, type Change } from '../config/edits.ts';
import { chatRoles, policyKind } from '../config/roles.ts';

export const MAX_REPLY = 2048;
const REASONING_TOKENS = 256;
/** The template's markers, and the form of a reply. */
const FRAME_TOKENS = 64;

export interface Lengths {
  prompt: number;
  reply: number;
}

function longest(rows: readonly RowText[], inPrompt: (text: string) => number, inReply = inPrompt): Lengths {
  const most = { prompt: 0, reply: 0 };
  for (const { split, prompt, reply } of rows) {
    most.prompt = Math.max(most.prompt, inPrompt(prompt));
    if (split === 'train') most.reply = Math.max(most.reply, inReply(reply));
  }
  return most;
}

/** That of a new tiny model. */
export const tokenizerFor = cachedFor(({ words, inPieces }: CompactView): Tokenizer =>
  (inPieces ? PieceTokenizer : WordTokenizer).over(words),
);

/** The longest prompt and answer in a new tiny model's tokens. */
export const tinyLengths = cachedFor((view: CompactView) =>
  cachedFor((rows: readonly RowText[]) =>
    longest(
      rows,
      (prompt) => tokenizerFor(view).encodePrompt(view.observation(prompt)).length,
      (reply) => tokenizerFor(view).encode(view.actions([reply])[0]).length,
    ),
  ),
);

/** A pretrained tokenizer, which is not loaded yet, seldom needs more. It may take a token for each byte of other scripts. */
function estimatedTokens(text: string): number {
  const pieces = text.match(/[a-z]{1,12}|[!-~]|\n/gi)?.length ?? 0;
  return Math.ceil(1.5 * pieces) + new TextEncoder().encode(text.replace(/[\s!-~]+/g, '')).length;
}

const estimatedLengths = cachedFor((rows: readonly RowText[]) => longest(rows, estimatedTokens));

function contextNeeds(config: Config): Change[] {
  const environment = environmentNamed(config.env.name);
  const texts = environment.rowTexts?.(config.env);
  if (!texts) return [];
  const isTiny = policyKind(config) === 'tiny';
  const most = isTiny ? tinyLengths(environment.view(config.env))(texts.rows) : estimatedLengths(texts.rows);
  const written = Math.max(most.reply + 2, !isTiny && texts.reasons ? REASONING_TOKENS : 0);
  const reply = Math.min(MAX_REPLY, Math.max(config.rollout.maxReplyTokens, written));
  const frame = isTiny ? 2 : FRAME_TOKENS + estimatedTokens(environment.briefing(config.env));
  const whole = 16 * Math.ceil((frame + most.prompt + reply) / 16);
  return [
    ['rollout.maxReplyTokens', reply],
    isTiny
      ? ['model.context', Math.min(MAX_TINY_CONTEXT, whole)]
      : ['pretrained.context', Math.min(MAX_CONTEXT, whole)],
  ];
}

/** A tiny model plays every held-out row, unless a chat model or a sandbox has to score each. */
function evaluationNeeds(config: Config): Change[] {
  const { env, evaluation } = config;
  const environment = environmentNamed(env.name);
  const heldOut = environment.heldOutTasks?.(env);
  const isSlow =
    policyKind(config) !== 'tiny' || chatRoles(config, 'play').length > 0 || environment.scoredOutside?.(env);
  if (!heldOut || isSlow) return [];
  return [['evaluation.episodes', Math.min(heldOut.length, Math.floor(MAX_EVALUATION_EPISODES / evaluation.samples))]];
}

/** It only raises them. */
export function roomFor(config: Config): Change[] {
  return [...contextNeeds(config), ...evaluationNeeds(config)].filter(
    ([path, needed]) => Number(needed) > Number(valueAt(config, path)),
  );
}
