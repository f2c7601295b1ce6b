/** Policies that are text: where they start, and the file that holds them. */
import { z } from 'zod';
import { policiesSchema, type Policies } from '../../algorithms/instructions/revision.ts';
import { agentsOf, type EnvSettings } from '../../core/env.ts';
import { InputError, quote } from '../../core/errors.ts';
import { checkFormat, isRecord, parseJson, validate } from '../../core/parse.ts';
import { environmentNamed } from '../../envs/registry.ts';
import { jsonBytes } from '../../models/hugging-face.ts';

export const POLICIES_FILE = 'policies.json';
export const MAX_POLICIES_BYTES = 2 ** 20;

const FORMAT = 1;
const FIRST_POLICY = 'Do what brings the goal nearer.';

const fileSchema = z.object({ policies: policiesSchema });

/** One for every agent. Those that are given may name theirs in any letter case. */
export function startingPolicies({ env, policies }: { env: EnvSettings; policies: Policies }): Policies {
  const agents = agentsOf(environmentNamed(env.name), env);
  const started = Object.fromEntries(agents.map((agent) => [agent, FIRST_POLICY]));
  for (const [name, policy] of Object.entries(policies)) {
    const agent = agents.find((known) => known.toLowerCase() === name.trim().toLowerCase());
    if (!agent) {
      throw new InputError(`There is a policy for ${quote(name)}, who does not play here. Use: ${agents.join(', ')}.`);
    }
    started[agent] = policy;
  }
  return started;
}

export function wellWrittenPolicies(env: EnvSettings): Policies | undefined {
  const environment = environmentNamed(env.name);
  const { wellWritten } = environment;
  return wellWritten && Object.fromEntries(agentsOf(environment, env).map((agent, i) => [agent, wellWritten(env, i)]));
}

export const policiesFile = (policies: Policies): Uint8Array => jsonBytes({ format: FORMAT, policies });

/** Also reads the bare texts by agent, as a person would write them. */
export function readPolicies(text: string, source: string): Policies {
  const json = parseJson(text, source);
  checkFormat(json, FORMAT, source);
  return isRecord(json) && 'policies' in json
    ? validate(fileSchema, json, source).policies
    : validate(policiesSchema, json, source);
}
