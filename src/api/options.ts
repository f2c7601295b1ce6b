import { InputError } from '../core/errors.ts';
import type { TrainOptions } from './gymlet.d.ts';

/** The checks that come before the options are taken apart. A caller in plain JavaScript can pass anything. */
export function checkedOptions(options: TrainOptions): TrainOptions {
  if (typeof options !== 'object' || options === null) {
    throw new InputError("train needs its options. Call it like train({ preset: 'alfworld-quick' }).");
  }
  if (options.signal && !(options.signal instanceof AbortSignal)) {
    throw new InputError('train takes signal as an AbortSignal. Pass the signal of an AbortController.');
  }
  for (const name of ['onIteration', 'onUnfinished'] as const) {
    if (options[name] && typeof options[name] !== 'function') {
      throw new InputError(`train takes ${name} as a function. Pass one, or leave it out.`);
    }
  }
  return options;
}
