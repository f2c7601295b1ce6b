/** The agents that come with the site, in public/agents. */
import { InputError, quote, RunError } from '../core/errors.ts';
import { parseConfig } from '../training/config/config.ts';
import { SHIPPED_AGENTS } from '../training/config/zero-presets.ts';
import { tinyPolicy } from '../training/files/saved-run.ts';
import type { Policy } from '../training/policy.ts';

/** `site` is the page's address. */
export async function shippedPolicy(site: string, name: string): Promise<Policy> {
  if (!SHIPPED_AGENTS.includes(name)) {
    throw new InputError(
      `No agent named ${quote(name)} ships with the page. Use one of: ${SHIPPED_AGENTS.join(', ')}.`,
    );
  }
  async function fetched(file: string): Promise<Response> {
    const response = await fetch(new URL(`agents/${name}/${file}`, site)).catch(() => undefined);
    if (!response?.ok) {
      throw new RunError('The ready-made agent could not be loaded. Check the connection, and try again.');
    }
    return response;
  }
  const [config, tokenizer, weights] = await Promise.all(
    ['config.json', 'model/tokenizer.json', 'model/model.safetensors'].map(fetched),
  );
  return tinyPolicy(
    parseConfig(await config.json(), name),
    [await tokenizer.json(), name],
    [new Uint8Array(await weights.arrayBuffer()), name],
  );
}
