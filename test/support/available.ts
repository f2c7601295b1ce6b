import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';

/** What global-setup.ts found: `chromium`, `gpu` and `data`. */
export const available = inject('available');

export const scratchFolder = () => mkdtempSync(join(available.scratch, 'case-'));

export const fixture = (path) => join(import.meta.dirname, '../fixtures', path);
