/** Settings that must grow with the texts of a person's file. */
import { environmentNamed } from '../envs/registry.ts';
import { MAX_CONTEXT } from '../models/model.ts';
import { valueAt, type Change } from './config-edits.ts';
import type { Config } from './config.ts';
import { policyKind } from './roles.ts';

const [MAX_TINY_CONTEXT, MAX_REPLY] = [4096, 2048];
const REASONING_TOKENS = 256;
/** The template's markers, and the form of a reply. */
const FRAME_TOKENS = 64;

/** A tiny model's count, which a pretrained tokenizer seldom exceeds by half. */
const piecesIn = (text: string): number => text.match(/[a-z]+|\S/gi)?.length ?? 0;

/** It only raises them. */
export function roomFor(config: Config): Change[] {
  const environment = environmentNamed(config.env.name);
  const longest = environment.longest?.(config.env);
  if (!longest) return [];
  const isTiny = policyKind(config) === 'tiny';
  const tokens = (texts: string[]): number => Math.ceil((isTiny ? 1 : 1.5) * Math.max(0, ...texts.map(piecesIn)));
  const written = Math.max(tokens(longest.replies) + 2, !isTiny && longest.reasons ? REASONING_TOKENS : 0);
  const reply = Math.min(MAX_REPLY, Math.max(config.rollout.maxReplyTokens, written));
  const frame = isTiny ? 2 : FRAME_TOKENS + tokens([environment.briefing(config.env)]);
  const whole = 16 * Math.ceil((frame + tokens(longest.prompts) + reply) / 16);
  const needs: Change[] = [
    ['rollout.maxReplyTokens', reply],
    isTiny
      ? ['model.context', Math.min(MAX_TINY_CONTEXT, whole)]
      : ['pretrained.context', Math.min(MAX_CONTEXT, whole)],
  ];
  return needs.filter(([path, needed]) => Number(needed) > Number(valueAt(config, path)));
}
