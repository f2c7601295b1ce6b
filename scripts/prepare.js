// npm runs this before it packs the package, which it also does to install one from a git URL.
import { spawnSync } from 'node:child_process';
import { realpathSync } from 'node:fs';

const { npm_command: command = '', INIT_CWD: from = '.' } = process.env;
const onlyInstallsHere = ['ci', 'install'].includes(command) && realpathSync(from) === realpathSync('.');

// npm is a .cmd file on Windows, so it needs a shell. Standard output belongs to `npm pack`.
if (!onlyInstallsHere) process.exit(spawnSync('npm run build', { shell: true, stdio: ['ignore', 2, 2] }).status ?? 1);
