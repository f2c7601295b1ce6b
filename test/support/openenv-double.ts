/** An OpenEnv server that can misbehave. Its game is to say the colour that is shown, twice. */
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { Random } from '../../src/core/random.ts';

export const COLOURS = ['red', 'green', 'blue'];

/**
 * `deliver(frame, { socket, type, count })` sends a reply, where `count` numbers the server's steps. `draw(seed)` gives
 * an episode's generator. With `isHidden` the colour is shown only after the guess. `token` is required in the query.
 */
export async function openEnvDouble({ deliver = send, draw = (seed) => new Random(seed), isHidden, token } = {}) {
  const verifyClient = ({ req }) => !token || new URLSearchParams(req.url.split('?')[1]).get('token') === token;
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, verifyClient });
  await once(server, 'listening');
  onTestFinished(() => {
    for (const client of server.clients) client.terminate();
    server.close();
  });
  let count = 0;
  server.on('connection', (socket, request) => {
    let shown = [];
    const text = () => (shown.length === 0 ? 'Over.' : isHidden ? 'Guess.' : `Say ${shown[0]}.`);
    const observed = (reward) => ({
      type: 'observation',
      data: { observation: { text: text(), actions: COLOURS }, reward, done: shown.length === 0 },
    });
    socket.on('message', (bytes) => {
      const { type, data } = JSON.parse(bytes);
      if (type === 'close') return socket.close();
      let frame = { type: 'state', data: {} };
      if (type === 'reset') {
        const random = draw(data.seed);
        shown = [random.pick(COLOURS), random.pick(COLOURS)];
        frame = observed(null);
      } else if (type === 'step') {
        count++;
        frame = observed(0.5 * (data.message === shown.shift()));
      }
      deliver(frame, { socket, type, count, path: request.url });
    });
  });
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

export function send(frame, { socket }) {
  socket.send(JSON.stringify(frame));
}
