/** GYMLET_API_KEY goes only to an address that the command or a variable names, and is stored nowhere. */
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { scratchFolder } from '../support/available.ts';
import { fileWith, gymlet, launch, PROGRAM } from '../support/program.ts';
import { choicesIn, complete, serve, serveChat } from '../support/servers.ts';

const KEY = 'sk-secret';
const SENT = `Bearer ${KEY}`;
const env = { GYMLET_API_KEY: KEY, GYMLET_CHAT_URL: '' };
const newFolder = () => join(scratchFolder(), 'new');
const sets = (settings) => Object.entries(settings).flatMap(([path, value]) => ['--set', `${path}=${value}`]);

const configFor = ({ url }, changes) => ({
  algorithm: 'react',
  env: 'sorting',
  iterations: 1,
  rollout: { tasks: 1, groupSize: 2 },
  evaluation: { episodes: 1 },
  chat: { provider: 'openai', url, retries: 0 },
  ...changes,
});

/** The keys that have arrived since it was last asked. */
const keysAt = ({ requests }) => [...new Set(requests.splice(0).map(({ headers }) => headers.authorization))];

async function run(args, variables = {}) {
  const result = await gymlet([...args, '--device', 'cpu'], { env: { ...env, ...variables } });
  expect(result.code, result.stderr).toBe(0);
  return result;
}

it('is withheld from the address in a config, a run or an archive, until that address is named', async () => {
  const theirs = await serveChat();
  const [config, folder, zip] = [fileWith(configFor(theirs)), newFolder(), join(scratchFolder(), 'theirs.zip')];
  const { stderr } = await run(['train', '--config', config, '--out', folder]);
  expect(stderr).toContain(`Calling the chat server at ${theirs.url}/v1. GYMLET_API_KEY is not sent there`);
  expect(keysAt(theirs)).toEqual([undefined]);
  await gymlet(['export', folder, '--out', zip]);

  for (const command of [
    () => ['train', '--resume', zip, '--iterations', 3, '--out', newFolder()],
    () => ['eval', folder],
    () => ['compare', '--config', config, '--algorithms', 'react', '--seeds', 1, '--out', newFolder()],
  ]) {
    expect((await run(command(), { GYMLET_CHAT_URL: `${theirs.url}/other/v1` })).stderr).toMatch(/not sent there/);
    expect(keysAt(theirs), command()[0]).toEqual([undefined]);
    await run([...command(), '--set', `chat.url=${theirs.url}`]);
    expect(keysAt(theirs), command()[0]).toEqual([SENT]);
  }
  await run(['eval', folder], { GYMLET_CHAT_URL: `${theirs.url}/v1/` });
  expect(keysAt(theirs)).toEqual([SENT]);
});

it('does not reach a role’s own server', async () => {
  const [mine, theirs] = [await serveChat(), await serveChat()];
  const config = configFor(theirs, { judges: { criteria: ['Good.'] }, cast: { judge: { url: theirs.url } } });
  await run(['train', '--config', fileWith(config), '--set', `chat.url=${mine.url}`, '--out', newFolder()]);
  expect([keysAt(mine), keysAt(theirs)]).toEqual([[SENT], [undefined]]);
});

it('is withheld from the oracle of a served config', async () => {
  const theirs = await serveChat();
  const config = fileWith(configFor(theirs, { env: { name: 'twenty-questions', oracle: 'chat' } }));
  const { child, ended, stop } = launch(['serve', '--config', config, '--port', 0], { env });
  const printed = new Promise((resolve) => child.stdout.once('data', (line) => resolve(String(line).trim())));
  const address = await Promise.race([printed, ended.then(({ stderr }) => expect.fail(stderr))]);
  const post = (path, body) =>
    fetch(address + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
  try {
    await post('/reset', { seed: 1 });
    await post('/step', { action: { message: 'Is it shy?' } });
  } finally {
    stop();
  }
  expect((await ended).stderr).toMatch(/not sent there/);
  expect(keysAt(theirs)).toEqual([undefined]);
});

it('goes from the library to chat.url, and not to an address inside a stored section', async () => {
  const server = await serveChat();
  const library = pathToFileURL(join(PROGRAM, '../library.js'));
  async function keysWith(set) {
    const options = JSON.stringify({ preset: 'webllm-policy', device: 'cpu', set: { ...configFor(server), ...set } });
    const script = `await (await import(${JSON.stringify(library)})).train(${options})`;
    await promisify(execFile)(process.execPath, [fileWith(script, 'train.mjs')], { env: { ...process.env, ...env } });
    return keysAt(server);
  }
  expect([await keysWith({}), await keysWith({ 'chat.url': server.url })]).toEqual([[undefined], [SENT]]);
});

it('says how to send it to a server that wants it', async () => {
  const server = await serve((_, response) => response.writeHead(401).end());
  const { code, stderr } = await gymlet(['train', '--config', fileWith(configFor(server)), '--out', newFolder()], {
    env,
  });
  expect(code).toBe(2);
  expect(stderr).toMatch(/error: .* wants a key .* set GYMLET_CHAT_URL to its address/);
});

it('is stored nowhere when a server repeats it in every reply', async () => {
  const server = await serve(({ headers, body }, response) => {
    const properties = Object.entries(body.response_format?.json_schema.schema.properties ?? {});
    const said = `Use ${headers.authorization} well.`;
    const filled = properties.map(([name, { enum: choices }]) => [name, choices?.[1] ?? choices?.[0] ?? said]);
    complete(response, properties.length > 0 ? JSON.stringify(Object.fromEntries(filled)) : said);
  });
  const out = newFolder();
  const config = configFor(server, { algorithm: { name: 'langmarl', validation: 1 } });
  const { stdout, stderr } = await run(['train', '--config', fileWith(config), '--out', out], {
    GYMLET_CHAT_URL: server.url,
  });
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'));
  expect(readFileSync(join(out, 'revisions.json'), 'utf8')).toContain('Bearer [key]');
  expect([...stored, stdout, stderr].filter((text) => text.includes(KEY))).toEqual([]);
});

it('estimates a judge’s calls beforehand, and makes none twice', async () => {
  const server = await serve(({ body }, response) =>
    complete(response, JSON.stringify({ answer: choicesIn(body)[1] })),
  );
  const rows = ['red', 'blue', 'green', 'pink', 'grey'].map((answer) => ({ prompt: `Say ${answer}`, answer }));
  const settings = {
    'env.tasks': fileWith(rows),
    'env.rewards': 'judge',
    'chat.provider': 'openai',
    'chat.url': server.url,
  };
  const train = ['train', '--preset', 'own-task', '--iterations', 2, ...sets(settings)];
  const { stdout } = await run([...train, '--dry-run']);
  expect([stdout, server.requests]).toEqual([expect.stringMatching(/about 256 calls/), []]);
  expect((await run([...train, '--out', newFolder()])).stderr).toContain(stdout);
  const asked = server.requests.map(({ body }) => JSON.stringify(body));
  expect(asked).toEqual([...new Set(asked)]);
});
