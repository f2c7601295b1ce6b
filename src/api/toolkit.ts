/** `gymlet/plugin` outside the sandbox, for a plugin's own tests. */
import * as toolkit from '../plugins/toolkit.ts';
import type * as Api from './plugin.d.ts';

export const {
  episodeTerm,
  groupBy,
  mean,
  OneStepEnv,
  Random,
  range,
  scoreOf,
  shares,
  stepTerm,
  sum,
  variance,
}: Omit<typeof Api, 'stack'> = toolkit;

// The declared Vector lacks the class's private members.
export const stack = toolkit.stack as typeof Api.stack;
