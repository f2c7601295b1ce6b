import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { sandboxRuntime } from './scripts/sandbox-plugin.ts';
import { wasmKernels } from './scripts/wasm-plugin.ts';

/** `npm run test:quick` takes every test but these. */
const SLOW = [
  // These need a build, a browser, Python or the network.
  'test/{browsers,cli,online,package,page,python}/**',
  // These train many whole runs.
  'test/training/{chat-roles,methods,nlac,own-files,pretrained-runs}.test.ts',
];

const SETUPS: Record<string, string> = {
  quick: 'test/support/quick-setup.ts',
  browsers: 'test/browsers/global-setup.ts',
};

export default defineConfig(({ mode }) => ({
  plugins: [wasmKernels(), sandboxRuntime()],
  test: {
    include: ['test/**/*.test.ts'],
    exclude: mode === 'quick' ? SLOW : [],
    globalSetup: SETUPS[mode] ?? 'test/support/global-setup.ts',
    setupFiles: 'test/support/setup.ts',
    // The default would leave one of two cores idle.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    // Generous, because a software GPU on two cores is slow. No test asserts a speed.
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
}));
