/** `gymlet serve`: an environment over the OpenEnv protocol. */
import { createServer, type IncomingMessage } from 'node:http';
import { InputError, quote } from '../../core/errors.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { Config } from '../../training/config/config.ts';
import { withDescribedEnv } from '../../training/rollout/external-envs.ts';
import { configFromFlags, withChanges } from '../config-flags.ts';
import { isLoopback, serveUntilStopped, type ListenOptions } from '../listen.ts';
import { nodePlatform } from '../platform.ts';
import { readPluginFile, sandboxFor } from '../plugin-flag.ts';
import { withWorlds, worldChanges } from '../world.ts';
import { openCreditService } from './advantages.ts';
import { HttpEpisodes } from './http-episodes.ts';
import { httpRoutes } from './routes.ts';
import { socketServer } from './sockets.ts';

interface ServeOptions extends ListenOptions {
  config?: string;
  set?: string[];
  plugin?: string;
  allowTests?: boolean;
  allowOrigin?: string[];
  maxSessions: number;
}

/** Beside the sessions: for HTTP, and for telling further clients that the server is full. */
const SPARE_CONNECTIONS = 64;

async function configOf(name: string | undefined, options: ServeOptions): Promise<Config> {
  const changes = worldChanges(options.set);
  if ((name === undefined) === (options.config === undefined)) {
    throw new InputError('Name an environment, or give a run’s --config, but not both.');
  }
  if (name === undefined) return withChanges((await configFromFlags({ config: options.config }))!, changes);
  const plugin = await readPluginFile(options.plugin);
  if (plugin && !plugin.parts.includes('environment')) {
    throw new InputError(
      `${options.plugin} exports no environment. Add one, or give the --config of a run that uses it.`,
    );
  }
  const config = await withChanges({ env: { name: environmentNamed(name).name } }, [
    ...(plugin?.changes ?? []),
    ...changes,
  ]);
  if (config.env.name === name.toLowerCase()) return config;
  throw new InputError(`${name} needs no --plugin. To serve the plugin's environment, name it as plugin.`);
}

function originOf(text: string): string {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text).origin;
  throw new InputError(`--allow-origin ${quote(text)} is not an origin. Write it like https://example.org.`);
}

/** Why a request is turned away, if it is. Any page in a browser may try, and a name of its own may point here. */
function refusalOf(
  { headers: { origin, host } }: IncomingMessage,
  bound: string,
  allowed: readonly string[],
): string | undefined {
  const isLocal = (address: string): boolean => URL.canParse(address) && isLoopback(new URL(address).hostname);
  if (isLoopback(bound) && !isLocal(`http://${host}`)) {
    return 'This server answers only to localhost. Serve with --host for others.';
  }
  if (origin !== undefined && !isLocal(origin) && !allowed.includes(origin)) {
    return 'This origin is not allowed. Name it with --allow-origin.';
  }
}

export async function serve(name: string | undefined, options: ServeOptions): Promise<void> {
  const given = await configOf(name, options);
  const origins = (options.allowOrigin ?? []).map(originOf);
  const openSandbox = sandboxFor(given, options, 'plugin.code of its config');
  const config = options.config === undefined ? await withDescribedEnv(given, openSandbox, nodePlatform()) : given;
  const lender = await openCreditService(config, openSandbox);

  return withWorlds(config, openSandbox, async (open) => {
    const served = { env: config.env, view: environmentNamed(config.env.name).view(config.env), open };
    const episodes = new HttpEpisodes(served, options.maxSessions);
    const route = httpRoutes(config, episodes, lender);
    const sockets = socketServer(served, options.maxSessions);
    const server = createServer((request, response) => {
      const refusal = refusalOf(request, options.host, origins);
      if (refusal) {
        return response.writeHead(403, { 'content-type': 'application/json' }).end(JSON.stringify({ detail: refusal }));
      }
      const { origin } = request.headers;
      if (origin) {
        response
          .setHeader('access-control-allow-origin', origin)
          .setHeader('access-control-allow-headers', 'content-type')
          .setHeader('vary', 'origin');
      }
      return request.method === 'OPTIONS' ? response.writeHead(204).end() : route(request, response);
    });
    server.maxConnections = options.maxSessions + SPARE_CONNECTIONS;
    server.on('upgrade', (request, socket, head) => {
      const status = refusalOf(request, options.host, origins)
        ? '403 Forbidden'
        : request.url!.split('?')[0] !== '/ws' && '404 Not Found';
      if (status) {
        socket
          .on('error', () => undefined)
          .end(`HTTP/1.1 ${status}\r\nconnection: close\r\n\r\n`, () => socket.destroy());
      } else sockets.handleUpgrade(request, socket, head, (client) => sockets.emit('connection', client));
    });
    await serveUntilStopped(server, options, `${config.env.name} over OpenEnv`);
    for (const client of sockets.clients) client.terminate();
    episodes.close();
  }).finally(() => lender.close());
}
