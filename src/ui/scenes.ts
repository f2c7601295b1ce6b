/** How the page shows each environment. */
import type { Component } from 'svelte';
import type { EnvSettings, Task } from '../core/env.ts';
import type { Episode, Step } from '../core/episode.ts';
import type { Game } from '../envs/alfworld/game.ts';
import type { Secret } from '../envs/twenty-questions/game.ts';
import { quizOf, type QuizSettings } from '../envs/twenty-questions/index.ts';
import RoomScene from './alfworld/RoomScene.svelte';
import QuizScene from './twenty-questions/QuizScene.svelte';

export interface PictureProps {
  env: EnvSettings;
  task: Task;
  /** Taken so far. */
  steps: Pick<Step, 'action' | 'observation'>[];
  /** Whether to show what the player cannot see. */
  revealed?: boolean;
}

interface Scene {
  invitation: string;
  /** What counts as a success, where that is not plain. */
  success?: string;
  headline(episode: Episode, env: EnvSettings): string;
  /** An environment of one step has none, and shows a whole group as a table. */
  Picture?: Component<PictureProps>;
}

const SCENES: Record<string, Scene> = {
  alfworld: {
    invitation: 'Teach a small transformer to do housework.',
    headline: ({ task }) => `“${(task as Game).sentence}”`,
    Picture: RoomScene,
  },
  'twenty-questions': {
    invitation: 'Teach a small transformer to play 20 Questions.',
    success: 'This world is closed: the games are fresh, but the objects are those of training.',
    headline: ({ task }, env) => `The secret: ${quizOf(env as QuizSettings).table.objects[(task as Secret).object]}`,
    Picture: QuizScene,
  },
  bandit: {
    invitation: 'Teach a small transformer to hedge its bets.',
    success: 'Success is one pull finding the arm that pays. ROSA trades some of it for pass@n.',
    headline: ({ intro }) => intro,
  },
  maths: {
    invitation: 'Teach a small transformer to add, for judges who disagree.',
    success: 'Success is a right sum, whatever the judges say.',
    headline: ({ intro }) => intro,
  },
  sorting: {
    invitation: 'Teach a language model to sort words.',
    success: 'No held-out word occurs in training.',
    headline: ({ intro }) => intro,
  },
};

export const sceneOf = ({ name }: EnvSettings): Scene => SCENES[name];
