import type { EnvSettings, Task } from '../core/env.ts';
import type { Step } from '../core/episode.ts';

/** What every picture of an environment is given. */
export interface PictureProps {
  env: EnvSettings;
  task: Task;
  intro: string;
  /** Taken so far. */
  steps: Pick<Step, 'action' | 'observation'>[];
  /** Whether to show what the player cannot see. */
  revealed?: boolean;
  /** Where a person plays. */
  act?(action: string): void;
}
