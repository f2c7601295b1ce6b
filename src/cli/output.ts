/** Everything that the program prints passes through here. */
import { Console } from 'node:console';
import { closeSync } from 'node:fs';
import { Writable } from 'node:stream';
import { isatty } from 'node:tty';
import { causeOfFault } from './files.ts';

/** Control codes other than tabs and line ends, and the two marks that reverse the order of the letters after them. */
const CONTROL_CODES = /(?![\t\n]|\r\n)[\p{Cc}\u202d\u202e]/gu;

/** Writes each control code as JSON does, so that printed JSON still parses to the same value. */
export function printable(text: string): string {
  return text.replace(CONTROL_CODES, (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function escaping(stream: NodeJS.WriteStream): Writable {
  return new Writable({
    decodeStrings: false,
    write(text: string, _encoding, done) {
      stream.write(printable(text));
      done();
    },
  });
}

/** At its exit Node restores the settings of a terminal, and aborts if that has been closed. */
function letGoOfClosedTerminals(): void {
  const terminals = [0, 1, 2].filter((descriptor) => isatty(descriptor));
  process.on('exit', () => {
    for (const descriptor of terminals) if (!isatty(descriptor)) closeSync(descriptor);
  });
}

/** From now on `console` prints text from files, models and servers as text, and a stream that fails crashes nothing. */
export function guardOutput(): void {
  globalThis.console = new Console({ stdout: escaping(process.stdout), stderr: escaping(process.stderr) });
  letGoOfClosedTerminals();
  // Progress is not worth stopping for.
  process.stderr.on('error', () => undefined);
  // A command prints its result only when its work is saved.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    // A reader such as `head` may leave early.
    if (error.code === 'EPIPE') process.exit();
    console.error(`error: Cannot print the result: ${causeOfFault(error)}.`);
    process.exit(1);
  });
}

/** A word of a command that a person will paste: into a POSIX shell, or on Windows into PowerShell. */
export function shellWord(text: string, system = process.platform): string {
  if (system === 'win32') return /^[\w.:/\\-]+$/.test(text) ? text : `'${text.replace(/['‘’‚‛]/g, '$&$&')}'`;
  return /^[\w.:/+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
