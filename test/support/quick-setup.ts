/** Stands in for global-setup.ts in `npm run test:quick`. It offers no browser, GPU, build or real data, so their suites are skipped. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export default function setup({ provide }) {
  const scratch = mkdtempSync(join(tmpdir(), 'gymlet-test-'));
  provide('available', { gpu: false, isQuick: true, scratch });
  return () => rmSync(scratch, { recursive: true, force: true });
}
