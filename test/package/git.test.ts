import { it } from 'vitest';
import { available } from '../support/available.ts';
import { expectProgramWorks, installed, ROOT } from '../support/package.ts';

it.runIf(available.chromium)(
  'installs from a git URL alike, as of the last commit',
  async () => {
    await expectProgramWorks(await installed(`git+file://${ROOT}`));
  },
  600_000,
);
