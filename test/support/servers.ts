import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { plantedMistake } from './chat.ts';

/** On loopback, until the test ends. `answer` gets the request with its body, the response, and the count before it. */
export async function serve(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    response
      .setHeader('Access-Control-Allow-Origin', '*')
      .setHeader('Access-Control-Allow-Headers', 'authorization, *');
    if (request.method === 'OPTIONS') return response.end();
    const body = await text(request);
    const seen = { method: request.method, url: request.url, headers: request.headers, body: body && JSON.parse(body) };
    answer(seen, response, requests.push(seen) - 1);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => (server.closeAllConnections(), void server.close()));
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

export const COMMIT = 'c'.repeat(40);

/**
 * Serves `folder` as every repository at `commit`, and `earlier` folders by their commits. `options` is read at each
 * request. With `cutAfter`, no response carries more of the weights than that.
 */
export function serveHub(folder, options = {}) {
  return serve(({ method, url, headers }, response) => {
    const { cutAfter = Infinity, ranges = true, hangs = false, commit = COMMIT, earlier = {}, fault } = options;
    const [revision, file] = url.split('/').slice(-2);
    if (fault?.(file, response)) return;
    const path = join(earlier[revision] ?? folder, file);
    if (!existsSync(path)) return response.writeHead(404).end();
    const whole = readFileSync(path);
    const etag = options.etag ?? `"${createHash('sha1').update(whole).digest('hex')}"`;
    const start = ranges ? Number(/bytes=(\d+)-/.exec(headers.range)?.[1] ?? 0) : 0;
    const bytes = whole.subarray(start);
    if (commit) response.setHeader('x-repo-commit', revision in earlier ? revision : commit);
    response.writeHead(start ? 206 : 200, { etag, 'content-length': bytes.length });
    if (method === 'HEAD' || bytes.length <= cutAfter || !path.endsWith('.safetensors')) return response.end(bytes);
    // The wait lets the client read what was sent.
    response.write(bytes.subarray(0, cutAfter), () => hangs || setTimeout(() => response.destroy(), 50));
  });
}

export const complete = (response, content) => response.end(JSON.stringify({ choices: [{ message: { content } }] }));

export const choicesIn = (body) => body.response_format?.json_schema.schema.properties.answer.enum;

/** An OpenAI-compatible server whose model always thinks the same, and picks a choice by the seed. */
export function serveChat(thought = 'Let me see.') {
  return serve(({ body }, response) => {
    const choices = choicesIn(body);
    const pick = body.seed + JSON.stringify(body.messages).length;
    complete(response, choices ? JSON.stringify({ answer: choices[pick % choices.length] }) : thought);
  });
}

/** The team of `plantedMistake`. A request for whose count `hangs` is true gets no answer. */
export function serveTeam(hangs = () => false, answer = plantedMistake) {
  return serve(({ body }, response, count) => {
    const properties = body.response_format?.json_schema.schema.properties;
    const fields = properties && Object.entries(properties).map(([name, { enum: choices }]) => ({ name, choices }));
    const choices = properties?.answer?.enum;
    const reply = () =>
      choices ? JSON.stringify({ answer: answer({ ...body, choices }) }) : answer({ ...body, fields });
    if (!hangs(count, response)) complete(response, reply());
  });
}
