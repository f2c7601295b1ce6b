/** OpenEnv over HTTP, and a run's advantages. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { z } from 'zod';
import { version } from '../../../package.json';
import { InputError, messageOf } from '../../core/errors.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { Config } from '../../training/config/config.ts';
import { heldOutCount } from '../../training/rollout/batches.ts';
import type { CreditService } from './advantages.ts';
import type { HttpEpisodes } from './http-episodes.ts';
import {
  actionSchema,
  checked,
  episodeId,
  MAX_MESSAGE_BYTES,
  observationSchema,
  parsed,
  ProtocolError,
  stateSchema,
} from './protocol.ts';

const MAX_EPISODES_BYTES = 64 * 2 ** 20;

const stepSchema = z.object({ action: actionSchema, episode_id: episodeId });

class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

async function bodyOf(request: IncomingMessage, limit = MAX_MESSAGE_BYTES): Promise<unknown> {
  const tooLarge = new HttpError(413, `The body is larger than the limit of ${limit / 2 ** 20} MB.`);
  if (Number(request.headers['content-length']) > limit) throw tooLarge;
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of request.iterator({ destroyOnReturn: false })) {
    if ((size += piece.length) > limit) throw tooLarge;
    pieces.push(piece);
  }
  return parsed(Buffer.concat(pieces).toString() || '{}');
}

function idInQuery({ url }: IncomingMessage): string | undefined {
  return new URLSearchParams(url!.split('?')[1]).get('episode_id') ?? undefined;
}

function statusOf(error: unknown): number {
  if (error instanceof HttpError) return error.status;
  if (error instanceof ProtocolError) return error.code === 'EXECUTION_ERROR' ? 409 : 422;
  return error instanceof InputError ? 422 : 500;
}

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export function httpRoutes(config: Config, episodes: HttpEpisodes, lender: CreditService): Handler {
  const { name } = config.env;
  const schemas = Object.entries({ action: actionSchema, observation: observationSchema, state: stateSchema });
  const routes: Record<string, (request: IncomingMessage) => unknown> = {
    'GET /health': () => ({ status: 'healthy' }),
    'GET /metadata': () => ({ name, description: environmentNamed(name).briefing(config.env), version }),
    'GET /schema': () => Object.fromEntries(schemas.map(([part, schema]) => [part, z.toJSONSchema(schema)])),
    'GET /state': (request) => episodes.state(idInQuery(request)),
    'POST /reset': async (request) => episodes.reset(await bodyOf(request)),
    async 'POST /step'(request) {
      const { action, episode_id } = checked(stepSchema, await bodyOf(request));
      return episodes.step(action, episode_id ?? action.metadata?.episode_id ?? idInQuery(request));
    },
    'GET /evaluation': () => ({ tasks: heldOutCount(config) }),
    'POST /advantages': async (request) => ({
      advantages: await lender.advantages(await bodyOf(request, MAX_EPISODES_BYTES)),
    }),
  };
  return async (request, response) => {
    const send = (status: number, body: unknown): void =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    try {
      const route = routes[`${request.method} ${request.url!.split('?')[0]}`];
      if (!route) throw new HttpError(404, `Use the WebSocket at /ws, or one of: ${Object.keys(routes).join(', ')}.`);
      send(200, await route(request));
    } catch (error) {
      if (!request.complete) response.setHeader('connection', 'close');
      send(statusOf(error), { detail: messageOf(error) });
    }
  };
}
