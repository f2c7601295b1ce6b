/**
 * Stands in for WebLLM's MLCEngine in the page, with the quirks of release 0.2.86. A token is a character. Every request goes through
 * WebLLM's own validation.
 */
import { postInitAndCheckFieldsChatCompletion, prebuiltAppConfig } from '@mlc-ai/web-llm';

const named = (name, message) => Object.assign(new Error(message), { name });

/** `mishap` is called with `load` or `token`, and may throw or never settle. */
export function libraryDouble({ context = 4096, mishap = () => undefined } = {}) {
  const requests = [];

  class MLCEngine {
    constructor({ initProgressCallback }) {
      this.report = initProgressCallback;
    }

    async reload(id) {
      this.report({ progress: 0.5 });
      await mishap('load');
      this.id = id;
    }

    /** As for a model whose cache cannot be taken back, which Gymlet leaves alone. */
    loadedModelIdToPipeline = { get: () => ({ rnnState: {} }) };

    chat = { completions: { create: async (request) => this.#stream(request) } };

    async *#stream(request) {
      postInitAndCheckFieldsChatCompletion(request, this.id, 0);
      requests.push(request);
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
        // A browser's clock is coarse, and a reply that took no time has no speed.
        await new Promise((resolve) => setTimeout(resolve));
        yield { choices: [{ delta: { content } }] };
      }
      const isWhole = written.length === tokens.length;
      yield { choices: [{ delta: {}, finish_reason: isWhole ? 'stop' : 'length' }] };
      yield { choices: [], usage: { completion_tokens: written.length - thought.length } };
    }
  }

  return { MLCEngine, prebuiltAppConfig, requests };
}
