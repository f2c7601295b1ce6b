/** OpenEnv over WebSocket: a socket owns an environment. */
import { WebSocketServer, type WebSocket } from 'ws';
import { z } from 'zod';
import { messageOf, quote } from '../../core/errors.ts';
import { checked, MAX_MESSAGE_BYTES, parsed, ProtocolError } from './protocol.ts';
import { Session, type ServedEnv } from './session.ts';

/** A client that answers no ping from one beat to the next is dropped. Its loop may be busy with a training step. */
const HEARTBEAT_SECONDS = 300;

const frameSchema = z.strictObject({ type: z.string(), data: z.looseObject({}).optional() });

async function answer(session: Session, text: string): Promise<object | undefined> {
  const { type, data } = checked(frameSchema, parsed(text));
  if (type === 'reset' || type === 'step') return { type: 'observation', data: await session[type](data) };
  if (type === 'state') return { type, data: session.state };
  if (type !== 'close') {
    throw new ProtocolError('UNKNOWN_TYPE', `Unknown message type ${quote(type)}. Use reset, step, state or close.`);
  }
}

function errorFrame(error: unknown): object {
  const { code, details } = error instanceof ProtocolError ? error : { code: 'EXECUTION_ERROR', details: {} };
  return { type: 'error', data: { message: messageOf(error), code, ...details } };
}

function attend(socket: WebSocket, session: Session): void {
  let waiting = 0;
  socket.on('message', (bytes) => {
    // Nothing more is read until the replies have left, so a client that only sends cannot fill the memory.
    if (waiting++ === 0) socket.pause();
    void session.inTurn(async () => {
      const frame =
        socket.readyState === socket.OPEN ? await answer(session, String(bytes)).catch(errorFrame) : undefined;
      if (frame) await new Promise((sent) => socket.send(JSON.stringify(frame), sent));
      else socket.close();
      if (--waiting === 0) socket.resume();
    });
  });
  let isAlive = true;
  const heartbeat = setInterval(
    () => (isAlive ? ((isAlive = false), socket.ping()) : socket.terminate()),
    1000 * HEARTBEAT_SECONDS,
  );
  socket.on('pong', () => (isAlive = true)).on('close', () => (clearInterval(heartbeat), session.close()));
}

export function socketServer(served: ServedEnv, maxSessions: number): WebSocketServer {
  const admitted = new Set<WebSocket>();
  return new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES }).on('connection', (socket) => {
    // The library has closed the socket by then.
    socket.on('error', () => undefined);
    const active = [...admitted].filter(({ readyState }) => readyState === socket.OPEN).length;
    if (active >= maxSessions) {
      const details = { active_sessions: active, max_sessions: maxSessions };
      const full = new ProtocolError(
        'CAPACITY_REACHED',
        `All ${maxSessions} sessions are taken. Raise --max-sessions.`,
        details,
      );
      socket.send(JSON.stringify(errorFrame(full)));
      return socket.close();
    }
    admitted.add(socket.on('close', () => admitted.delete(socket)));
    attend(socket, new Session(served));
  });
}
