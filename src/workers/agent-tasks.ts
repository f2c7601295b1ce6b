import type { Task } from '../core/env.ts';
import type { Episode } from '../core/episode.ts';
import type { Agent } from '../training/agent.ts';

/** Tasks from files, or a stretch of the held-out ones. */
export type Tasks = { files: Task[] } | { first: number; end: number };

export const playTasks = (agent: Agent, tasks: Tasks): Promise<Episode[]> =>
  'files' in tasks ? agent.playFiles(tasks.files) : agent.playHeldOut(tasks.first, tasks.end);
