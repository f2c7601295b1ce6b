/** A tiny model's settings that follow from what a survey has found in a plugin's or a server's environment. */
import type { SurveyedText } from '../../envs/text-view.ts';
import { MAX_TINY_CONTEXT } from '../../models/architecture.ts';
import { MAX_REPLY } from '../cost/context-length.ts';
import type { Config } from './config.ts';
import { valueAt } from './edits.ts';
import { policyKind } from './roles.ts';

/** How much longer than any in a survey's episodes a text may be, and still fit. */
const MARGIN = 1.5;
/** The KL weight that takes the place of an entropy bonus of 1. */
const KL_FOR_ENTROPY = 0.5;

/**
 * Raises the context and the reply limit as far as needed. A model that writes would earn an entropy bonus with random
 * bytes, so it is held near its first weights instead.
 */
export function fittedToSurvey(config: Config): Config {
  const text = valueAt(config, 'env.described.text') as SurveyedText | undefined;
  if (!text || policyKind(config) !== 'tiny') return config;
  const { rollout, model, loss } = config;
  const writes = text.writes || rollout.actions === 'free';
  const maxReplyTokens = Math.min(MAX_REPLY, Math.max(rollout.maxReplyTokens, text.longestReply + 1));
  const needed = MARGIN * text.longestPrompt + (writes ? 2 * maxReplyTokens : 0);
  return {
    ...config,
    rollout: { ...rollout, maxReplyTokens },
    model: { ...model, context: Math.min(MAX_TINY_CONTEXT, Math.max(model.context, 16 * Math.ceil(needed / 16))) },
    loss: writes ? { ...loss, entropy: 0, kl: Math.max(loss.kl, KL_FOR_ENTROPY * loss.entropy) } : loss,
  };
}
