/** What WebLLM needs of a browser, under Node, and a chat model on its real engine. */
import { afterEach, beforeEach, vi } from 'vitest';
import { DEFAULT_MODELS } from '../../src/models/chat/settings.ts';
import { WebLlmEngine } from '../../src/models/webllm/engine.ts';
import { WebLlmChat } from '../../src/models/webllm/webllm-chat.ts';
import { hubFile, realLibrary } from './webllm-real.ts';

export const gpuWith = (limits = {}, features = []) => ({
  features: new Set(features),
  limits: {
    maxStorageBuffersPerShaderStage: 10,
    maxComputeWorkgroupStorageSize: 32768,
    maxStorageBufferBindingSize: 2 ** 30,
    maxBufferSize: 2 ** 30,
    ...limits,
  },
});

/** The Cache API, in memory. */
function cachesDouble(browser) {
  const scopes = {};
  return {
    async open(scope) {
      const entries = (scopes[scope] ??= new Map());
      async function put(url, response) {
        browser.beforePut(url);
        entries.set(url, new Response(await response.arrayBuffer()));
      }
      return {
        keys: async () => [...entries.keys()].map((url) => ({ url })),
        match: async (request) => entries.get(request.url ?? request)?.clone(),
        put,
        add: async ({ url }) => put(url, await fetch(url)),
        delete: async ({ url }) => entries.delete(url),
      };
    },
  };
}

/** A test may change what this returns. It is set back before each. */
export function withEachBrowser() {
  const browser = {};
  beforeEach(() => {
    Object.assign(browser, { gpu: gpuWith(), quota: 1e12, tensorBytes: 400, beforePut() {} });
    vi.stubGlobal('caches', cachesDouble(browser));
    vi.stubGlobal('location', { origin: 'http://localhost' });
    vi.stubGlobal('navigator', {
      gpu: { requestAdapter: async () => browser.gpu },
      storage: { estimate: async () => ({ quota: browser.quota, usage: 0 }) },
    });
    vi.stubGlobal('fetch', async (url) => Response.json(hubFile(url, browser.tensorBytes)));
  });
  afterEach(() => vi.unstubAllGlobals());
  return browser;
}

export async function startChat(options = {}, { id = DEFAULT_MODELS.webllm, signal, timeout = 60 } = {}) {
  const library = realLibrary(options);
  const workers = [];
  function spawn() {
    let die;
    const failure = new Promise((_, reject) => (die = reject));
    const worker = Object.assign(new WebLlmEngine(library), { failure, die, terminate: vi.fn() });
    return workers[workers.push(worker) - 1];
  }
  const chat = await WebLlmChat.open(spawn, id, { timeout, retries: 1 }, { signal });
  const ended = () => workers.map(({ terminate }) => terminate.mock.calls.length);
  return { chat, workers, ended, calls: library.calls };
}
