import { ESLint } from 'eslint';
import { expect, it } from 'vitest';

const eslint = new ESLint();

it.each([
  ['src/models/x.ts', "import '../kernels/device.ts';", true],
  ['src/training/x.ts', "import '../envs/registry.ts';", true],
  ['src/kernels/gpu/x.ts', "import '../../models/trie.ts';", false],
  ['src/algorithms/x.ts', "export * from '../envs/registry.ts';", false],
  ['src/envs/x.ts', "await import('../kernels/device.ts');", false],
  ['src/training/x.ts', "import 'node:fs';", false],
  ['src/ui/X.svelte', '<script lang="ts">import "../cli/files.ts";</script>', false],
])('in %s, %s is allowed: %s', async (filePath, code, allowed) => {
  const [{ messages }] = await eslint.lintText(code, { filePath });
  expect(messages.map(({ ruleId }) => ruleId)).toEqual(allowed ? [] : ['no-restricted-syntax']);
});
