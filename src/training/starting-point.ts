/** A new run that begins with another run's weights. */
import { InputError, quote } from '../core/errors.ts';
import { isExternal } from '../envs/registry.ts';
import { isPieceVocabulary } from '../models/piece-tokenizer.ts';
import type { Config } from './config/config.ts';
import { valueAt } from './config/edits.ts';
import { SHAPES } from './config/inherited.ts';
import { policyKind } from './config/roles.ts';
import { layoutOf, vocabularyFor, type Policy } from './policy.ts';

export interface StartingPoint {
  /** For messages, and the new run's summary. */
  name: string;
  policy: Policy;
}

/** Before anything is loaded. */
export function checkStartingPoint({ name, policy: { config: source } }: StartingPoint, config: Config): void {
  if (policyKind(source) === 'chat') {
    throw new InputError(`${name} has instructions, and no weights. Start from its policies.json instead.`);
  }
  if (policyKind(config) === 'chat') {
    throw new InputError(
      `${config.algorithm.name} trains no weights, so it cannot start from those of ${name}. Choose another algorithm.`,
    );
  }
  const changed = [
    ...SHAPES[policyKind(source)],
    ...(policyKind(source) === policyKind(config) ? [] : ['pretrained.model']),
  ].find((path) => String(valueAt(source, path)) !== String(valueAt(config, path)));
  if (changed) {
    throw new InputError(
      `The weights of ${name} need ${changed}=${JSON.stringify(valueAt(source, changed))}. Leave that setting as it is.`,
    );
  }
}

/** A model with a vocabulary of words reads a plugin's or a server's text by those words, whatever a new survey found. */
export function withSourceWords(config: Config, { policy: { config: source } }: StartingPoint): Config {
  const { env } = config;
  if (!isExternal(env) || env.name !== source.env.name || valueAt(source, 'env.described.text')) return config;
  const described = { ...env.described, words: valueAt(source, 'env.described.words'), text: undefined };
  return { ...config, env: { ...env, described } as Config['env'] };
}

function checkVocabulary({ name, policy: { vocabulary } }: StartingPoint, config: Config): void {
  const needed = vocabularyFor(config);
  if (isPieceVocabulary(vocabulary) && isPieceVocabulary(needed)) return;
  const known = new Set(vocabulary);
  const missing = needed.filter((word) => !known.has(word));
  if (missing.length === 0) return;
  const cause =
    isPieceVocabulary(vocabulary) || isPieceVocabulary(needed)
      ? 'cuts text in another way than these settings do'
      : `lacks ${missing.length} of the words that these settings need, such as ${missing
          .slice(0, 3)
          .map((word) => quote(word))
          .join(', ')}`;
  throw new InputError(`The vocabulary of ${name} ${cause}. Keep to its environment and view, or train a new model.`);
}

/** A value head is kept if both methods have one, and otherwise starts at 0. */
export function policyFrom(from: StartingPoint, config: Config): Policy {
  const { vocabulary, adapter, weights } = from.policy;
  if (!adapter) checkVocabulary(from, config);
  const own = new Float32Array(layoutOf({ config, vocabulary, adapter }).length);
  own.set(weights.subarray(0, own.length));
  return { config, vocabulary, adapter, weights: own };
}
