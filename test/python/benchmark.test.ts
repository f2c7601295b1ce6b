import { expect, it } from 'vitest';
import { gymletJson } from '../support/program.ts';

it('PyTorch gets our results for all of the benchmark’s work', async () => {
  const names = ['matmul', 'train-tiny', 'train-lora', 'rollout'];
  const rows = await gymletJson(['bench', '--quick', '--json', '--device', 'cpu', '--only', names.join()]);
  expect(rows.filter(({ peers }) => peers.PyTorch > 0).map(({ name }) => name)).toEqual(names);
});
