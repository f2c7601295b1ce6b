// Lets `npm start`, `npm test` and `npm run build` work in a fresh clone, and after a pull that changed the lock file.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

/** @param {string} path @returns {{ version?: string }} */
const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {});

const complete = Object.entries(readJson('package-lock.json').packages).every(
  ([path, locked]) => path === '' || locked.optional || readJson(`${path}/package.json`).version === locked.version,
);

if (!complete) {
  console.error('Installing dependencies…');
  // npm is a .cmd file on Windows, so it needs a shell.
  const { status } = spawnSync('npm ci --include=dev --no-audit --no-fund', { shell: true, stdio: 'inherit' });
  process.exit(status ?? 1);
}
