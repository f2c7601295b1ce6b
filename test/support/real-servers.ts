/** The real Ollama and llama.cpp, from their variables or the path. Each takes any free port. */
import { execFile, spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { scratchFolder } from './available.ts';

const OLLAMA = process.env.GYMLET_OLLAMA ?? 'ollama';
const LLAMA_SERVER = process.env.GYMLET_LLAMA_SERVER ?? 'llama-server';

function listening(server, pattern) {
  let log = '';
  return new Promise((resolve, reject) => {
    server.on('error', reject).on('exit', () => reject(new Error(`The server ended before it listened: ${log}`)));
    createInterface({ input: server.stderr }).on('line', (line) => {
      log = `${log}${line}\n`.slice(-3000);
      const [, address] = pattern.exec(line) ?? [];
      if (address) resolve(address);
    });
  });
}

export async function startOllama(settings = {}) {
  const home = scratchFolder();
  const env = { ...process.env, HOME: home, OLLAMA_MODELS: join(home, 'models'), OLLAMA_NO_CLOUD: '1' };
  const server = spawn(OLLAMA, ['serve'], {
    env: { ...env, OLLAMA_HOST: '127.0.0.1:0', ...settings },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const host = await listening(server, /Listening on (\S+)/);
  return {
    url: `http://${host}`,
    create: (name, modelfile) =>
      promisify(execFile)(OLLAMA, ['create', name, '-f', modelfile], { env: { ...env, OLLAMA_HOST: host } }),
    close: () => void server.kill(),
  };
}

export async function startLlamaCpp(model) {
  const flags = [
    '--host',
    '127.0.0.1',
    '--port',
    '0',
    '--threads',
    '1',
    '--ctx-size',
    '512',
    '--parallel',
    '1',
    '--no-warmup',
  ];
  const server = spawn(LLAMA_SERVER, ['--model', model, ...flags], { stdio: ['ignore', 'ignore', 'pipe'] });
  return { url: await listening(server, /server is listening on (http:\S+)/), close: () => void server.kill() };
}
