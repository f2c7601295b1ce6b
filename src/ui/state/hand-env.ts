import type { ChatModel } from '../../core/chat.ts';
import type { Env, EnvSettings } from '../../core/env.ts';
import { createEnv } from '../../envs/registry.ts';
import { runnerFor, testsOf } from '../../training/rollout/script-runner.ts';
import { consent } from './consent.svelte.ts';

/** An environment in the page itself. It asks before it first runs a task's tests. */
export function handEnv(env: EnvSettings, chat: ChatModel): Env {
  const runScript = runnerFor({ env }, async (...given) => (await consent.sandboxFor(testsOf({ env })))!(...given));
  return createEnv(env, chat, runScript);
}
