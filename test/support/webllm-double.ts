/**
 * Stands in for WebLLM's MLCEngine, with the quirks of release 0.2.86. A token is a character. Every request goes through
 * WebLLM's own validation.
 */
import { postInitAndCheckFieldsChatCompletion, prebuiltAppConfig } from '@mlc-ai/web-llm';

const named = (name, message) => Object.assign(new Error(message), { name });

/** `mishap` is called with `load` or `token`, and may throw or never settle. */
export function libraryDouble({ context = 4096, mishap = () => undefined } = {}) {
  const requests = [];
  /** For each request, how many of its messages had to be read. */
  const prefilled = [];

  class MLCEngine {
    constructor({ initProgressCallback }) {
      this.report = initProgressCallback;
    }

    async reload(id) {
      this.report({ progress: 0.5 });
      await mishap('load');
      this.id = id;
    }

    chat = { completions: { create: async (request) => this.#stream(request) } };

    async *#stream(request) {
      postInitAndCheckFieldsChatCompletion(request, this.id, 0);
      requests.push(request);
      const history = JSON.stringify(request.messages.slice(0, -1));
      prefilled.push(history === this.cached ? 1 : request.messages.length);
      const room = context - request.messages.map(({ content }) => content).join('').length;
      if (room < 0) throw named('ContextWindowSizeExceededError', 'Prompt tokens exceed context window size');

      // The generator does not scramble its seed.
      const draw = ((request.seed * 48271) % (2 ** 31 - 1)) / (2 ** 31 - 1);
      const literals = request.response_format?.grammar?.match(/"(\\.|[^"\\])*"/g);
      const wanted = literals ? JSON.parse(literals[Math.floor(draw * literals.length)]) : '<b>Let me see.';
      const thought = request.extra_body ? ['<think>', '\n\n', '</think>', '\n\n'] : [];
      const tokens = [...thought, ...wanted];
      const written = tokens.slice(0, Math.min(room, request.max_tokens));
      for (const content of written) {
        await mishap('token');
        yield { choices: [{ delta: { content } }] };
      }
      const isWhole = written.length === tokens.length;
      this.cached = isWhole && JSON.stringify([...request.messages, { role: 'assistant', content: written.join('') }]);
      yield { choices: [{ delta: {}, finish_reason: isWhole ? 'stop' : 'length' }] };
      yield { choices: [], usage: { completion_tokens: written.length - thought.length } };
    }
  }

  return { MLCEngine, prebuiltAppConfig, requests, prefilled };
}
