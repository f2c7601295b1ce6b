import { createServer, type ServerResponse } from 'node:http';
import { fileURLToPath } from 'node:url';
import sirv from 'sirv';
import { ISOLATION_HEADERS } from '../core/isolation.ts';
import { accessing } from './files.ts';
import { serveUntilStopped, type ListenOptions } from './listen.ts';

/** Built beside this program's folder. */
const SITE = '../site';

export function ui(options: ListenOptions): Promise<void> {
  const folder = fileURLToPath(new URL(SITE, import.meta.url));
  const setHeaders = (response: ServerResponse): unknown =>
    response.setHeaders(new Map(Object.entries(ISOLATION_HEADERS)));
  const files = accessing('read', folder, () => sirv(folder, { etag: true, setHeaders }));
  return serveUntilStopped(createServer(files), options, 'the page');
}
