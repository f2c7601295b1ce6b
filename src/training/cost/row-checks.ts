/** What is checked of a person's rows before a run starts, so that none of them ends it half-way. */
import { mean } from '../../core/arrays.ts';
import type { RowText, Split } from '../../core/env.ts';
import { InputError } from '../../core/errors.ts';
import { percent } from '../../core/format.ts';
import { cachedFor } from '../../core/memo.ts';
import { promptWords } from '../../envs/questions/word-pieces.ts';
import { environmentNamed } from '../../envs/registry.ts';
import { MAX_TINY_CONTEXT } from '../../models/architecture.ts';
import { MAX_CONTEXT } from '../../models/model.ts';
import type { ChatTokenizer } from '../../models/pretrained/chat-tokenizer.ts';
import { ChatPrompter } from '../../prompting/chat-prompter.ts';
import type { Prompter } from '../../prompting/prompter.ts';
import { WordPrompter } from '../../prompting/word-prompter.ts';
import type { Config } from '../config/config.ts';
import { policyKind } from '../config/roles.ts';
import { describeSample } from '../rollout/batches.ts';
import { tinyLengths, tokenizerFor, type Lengths } from './context-length.ts';

/** Above this share of unknown words, a held-out result says little about the model. */
const UNKNOWN_SHARE = 0.2;

interface Reader {
  prompter: Prompter;
  setting: string;
  context: number;
  largest: number;
  /** Of all rows, where that is known already. The page checks them at every change of a setting. */
  most?: Lengths;
}

function readerOf(config: Config, tokenizer?: ChatTokenizer): Reader {
  const { env, rollout, pretrained, model } = config;
  const environment = environmentNamed(env.name);
  if (tokenizer) {
    const prompter = new ChatPrompter(tokenizer, environment.briefing(env), {
      ...rollout,
      listActions: pretrained.listActions,
    });
    return { prompter, setting: 'pretrained.context', context: pretrained.context, largest: MAX_CONTEXT };
  }
  const view = environment.view(env);
  const prompter = new WordPrompter(view, tokenizerFor(view), rollout);
  const most = tinyLengths(view)(environment.rowTexts!(env)!.rows);
  return { prompter, setting: 'model.context', context: model.context, largest: MAX_TINY_CONTEXT, most };
}

const placeOf = ({ source, row }: RowText): string => `${source}, row ${row}`;
const byteLength = (text: string): number => new TextEncoder().encode(text).length;

function checkContext(
  { prompter, setting, context, largest, most }: Reader,
  rows: readonly RowText[],
  actions: string[],
): void {
  function tokensFor(text: string): number {
    const { prompt, reply } = prompter.ask(prompter.begin(Infinity), { text, actions });
    return (
      prompt.length + ('choices' in reply ? Math.max(...reply.choices.map(({ length }) => length)) : reply.maxTokens)
    );
  }
  const frame = tokensFor('');
  if (most && frame + most.prompt <= context) return;
  // No byte takes over four tokens, so short rows need not be tokenized.
  const long = rows
    .filter(({ prompt }) => frame + 4 * byteLength(prompt) > context)
    .map((row) => ({ row, needed: tokensFor(row.prompt) }))
    .filter(({ needed }) => needed > context)
    .sort((a, b) => b.needed - a.needed);
  if (long.length === 0) return;
  const [{ row, needed }, ...others] = long;
  const also =
    others.length > 0 ? ` Other rows that do not fit: ${others.length}, such as row ${others[0].row.row}.` : '';
  const remedy =
    needed > largest
      ? `No context is larger than ${largest}, so shorten the row or remove it.`
      : `Set ${setting}=${needed}, or shorten the row.`;
  throw new InputError(
    `${placeOf(row)} needs ${needed} tokens with its reply, and ${setting} is ${context}.${also} ${remedy}`,
  );
}

function describeCutReplies({ prompter, most }: Reader, rows: readonly RowText[], limit: number): string | undefined {
  if (most && most.reply < limit) return;
  const { replyFor } = prompter.ask(prompter.begin(Infinity), { text: '', actions: [] });
  // A reply that is cut loses its end token.
  const end = replyFor('').tokens.at(-1);
  const cut = rows.filter(
    ({ split, reply }) => split === 'train' && 4 * byteLength(reply) >= limit && replyFor(reply).tokens.at(-1) !== end,
  );
  if (cut.length === 0) return;
  return `Answers that are longer than rollout.maxReplyTokens (${limit}), and so are cut: ${cut.length}, such as ${placeOf(cut[0])}.`;
}

/** A model that reads pieces spells an unknown word, but knows no more of its meaning. */
const unknownShare = cachedFor((rows: readonly RowText[]) => {
  const wordsIn = (wanted: Split): string[] =>
    rows.flatMap(({ split, prompt }) => (split === wanted ? promptWords(prompt) : []));
  const known = new Set(wordsIn('train'));
  return mean(wordsIn('heldOut').map((word) => Number(!known.has(word))));
});

function describeUnknownWords(rows: readonly RowText[]): string | undefined {
  const share = unknownShare(rows);
  if (share <= UNKNOWN_SHARE) return;
  return `${percent(share)} of the held-out prompts’ words are in no training row, so they are unknown words to a tiny model. Add rows, or use a pretrained model.`;
}

/**
 * Throws for a row that cannot be trained on, and returns what else the person should know.
 * A pretrained model's rows are measured only with its `tokenizer`.
 */
export async function checkRows(config: Config, tokenizer?: ChatTokenizer): Promise<string[]> {
  const environment = environmentNamed(config.env.name);
  const notes = [describeSample(config), ...((await environment.checkReferences?.(config.env)) ?? [])];
  const texts = environment.rowTexts?.(config.env);
  const kind = policyKind(config);
  if (texts && (kind === 'tiny' || tokenizer)) {
    const reader = readerOf(config, tokenizer);
    checkContext(reader, texts.rows, texts.choices);
    if (texts.choices.length === 0) notes.push(describeCutReplies(reader, texts.rows, config.rollout.maxReplyTokens));
    if (kind === 'tiny') notes.push(describeUnknownWords(texts.rows));
  }
  return notes.filter((note) => note !== undefined);
}

/** For rows that a trained run is about to play. */
export function checkHeldOutRowsFit(config: Config, tokenizer?: ChatTokenizer): void {
  const texts = environmentNamed(config.env.name).rowTexts?.(config.env);
  if (!texts || policyKind(config) === 'chat') return;
  checkContext(
    readerOf(config, tokenizer),
    texts.rows.filter(({ split }) => split === 'heldOut'),
    texts.choices,
  );
}
