import type { Role } from '../../core/chat.ts';
import type { EnvSettings } from '../../core/env.ts';
import { ownTask } from '../../envs/own-task/index.ts';

/** The model that serves an environment is its oracle. In a person's own task, all that it does is judge. */
export const roleTitle = (role: Role, env: EnvSettings): string =>
  role === 'oracle' && env.name === ownTask.name ? 'judge' : role;
