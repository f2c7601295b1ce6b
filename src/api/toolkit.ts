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
}: typeof Api = toolkit;
