/** OpenEnv over HTTP, where all clients share one environment, and a run's advantages. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { z } from 'zod';
import { version } from '../../../package.json';
import type { PerStep } from '../../algorithms/types.ts';
import type { Episode } from '../../core/episode.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import { environmentNamed } from '../../envs/registry.ts';
import {
  actionSchema,
  checked,
  MAX_MESSAGE_BYTES,
  observationSchema,
  parsed,
  ProtocolError,
  stateSchema,
} from './protocol.ts';
import { Session, type Stage } from './session.ts';

const MAX_EPISODES_BYTES = 64 * 2 ** 20;

const reward = z.number().min(-1e9).max(1e9);
const stepSchema = z
  .object({
    state_key: z.string(),
    action: z.string(),
    observation: z.string(),
    reward,
    valid: z.boolean(),
    milestone: z.string().nullish(),
    logprob: z.number().optional(),
  })
  .transform(({ state_key, milestone, ...step }) => ({
    ...step,
    stateKey: state_key,
    milestone: milestone ?? undefined,
  }));
const episodesSchema = z.object({
  episodes: z.array(
    z.object({
      group: z.string(),
      intro: z.string(),
      success: z.boolean(),
      steps: z.array(stepSchema).min(1),
      rewards: z
        .array(reward)
        .nullish()
        .transform((some) => some ?? undefined),
    }),
  ),
});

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

function statusOf(error: unknown): number {
  if (error instanceof HttpError) return error.status;
  if (error instanceof ProtocolError) return error.code === 'EXECUTION_ERROR' ? 409 : 422;
  return error instanceof InputError ? 422 : 500;
}

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export function httpRoutes(stage: Stage, advantagesOf: (episodes: Episode[]) => Promise<PerStep>): Handler {
  const { name } = stage.env;
  const session = new Session(stage);
  const schemas = Object.entries({ action: actionSchema, observation: observationSchema, state: stateSchema });
  const routes: Record<string, (request: IncomingMessage) => unknown> = {
    'GET /health': () => ({ status: 'healthy' }),
    'GET /metadata': () => ({ name, description: environmentNamed(name).briefing(stage.env), version }),
    'GET /schema': () => Object.fromEntries(schemas.map(([part, schema]) => [part, z.toJSONSchema(schema)])),
    'GET /state': () => session.state,
    async 'POST /reset'(request) {
      const body = await bodyOf(request);
      return session.inTurn(() => session.reset(body));
    },
    async 'POST /step'(request) {
      const { action } = checked(z.object({ action: z.looseObject({}) }), await bodyOf(request));
      return session.inTurn(() => session.step(action));
    },
    async 'POST /advantages'(request) {
      const { episodes } = checked(episodesSchema, await bodyOf(request, MAX_EPISODES_BYTES));
      return { advantages: await advantagesOf(episodes.map((episode) => ({ ...episode, task: { kind: 'task' } }))) };
    },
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
