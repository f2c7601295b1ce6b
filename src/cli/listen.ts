import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { InputError, messageOf } from '../core/errors.ts';
import { onInterrupt } from './interrupts.ts';

export interface ListenOptions {
  host: string;
  port: number;
}

const CAUSES: Record<string, string> = {
  EADDRINUSE: 'the port is in use. Choose another --port, or 0 for any',
  EACCES: 'permission is denied. Choose a --port above 1023',
  EADDRNOTAVAIL: 'this machine has no such address. Check --host',
  ENOTFOUND: 'this machine has no such address. Check --host',
};

export const isLoopback = (hostname: string): boolean => /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i.test(hostname);

/** Prints the address, and serves until a signal comes or the process that started it leaves. */
export async function serveUntilStopped(server: Server, { host, port }: ListenOptions, what: string): Promise<void> {
  await new Promise<void>((resolve, reject) => {
    server.once('error', (error: NodeJS.ErrnoException) =>
      reject(new InputError(`Cannot listen on ${host}, port ${port}: ${CAUSES[error.code!] ?? messageOf(error)}.`)),
    );
    server.listen(port, host, resolve);
  });
  const stopped = new Promise(onInterrupt);
  console.error(`Serving ${what}${isLoopback(host) ? '' : ', to anyone who can reach this machine'}. Ctrl-C stops it.`);
  console.log(`http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`);
  await stopped;
  server.close().closeAllConnections();
}
