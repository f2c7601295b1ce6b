/** What a plugin can import, as 'gymlet/plugin'. Stored runs depend on these names, so none may go. */
export { episodeTerm, stepTerm } from '../algorithms/credit/pools.ts';
export { scoreOf } from '../core/episode.ts';
export { groupBy, mean, range, shares, sum, variance } from '../core/arrays.ts';
export { Random } from '../core/random.ts';
export { OneStepEnv } from '../envs/one-step.ts';
export { stack } from './vectors.ts';
