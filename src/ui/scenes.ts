/** How the page shows each environment. */
import type { Component } from 'svelte';
import { agentsOf, type EnvSettings } from '../core/env.ts';
import type { Episode } from '../core/episode.ts';
import type { Game } from '../envs/alfworld/game.ts';
import type { OvercookedSettings } from '../envs/overcooked/index.ts';
import type { OwnTaskSettings } from '../envs/own-task/settings.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { Secret } from '../envs/twenty-questions/game.ts';
import { quizOf, type QuizSettings } from '../envs/twenty-questions/index.ts';
import { readPage, SEPARATOR } from '../envs/webshop/pages.ts';
import RoomScene from './alfworld/RoomScene.svelte';
import TextScene from './components/TextScene.svelte';
import type { PictureProps } from './picture-props.ts';
import CardsScene from './teams/CardsScene.svelte';
import KitchenScene from './teams/KitchenScene.svelte';
import PistonScene from './teams/PistonScene.svelte';
import SpeakersScene from './teams/SpeakersScene.svelte';
import QuizScene from './twenty-questions/QuizScene.svelte';

interface Scene {
  invitation: string;
  /** What counts as a success, where that is not plain. */
  success?: string;
  headline(episode: Pick<Episode, 'task' | 'intro'>, env: EnvSettings): string;
  /** An environment of one step has none, and shows a whole group as a table. */
  Picture?: Component<PictureProps>;
  /** For that table's columns. */
  rewardNames?(env: EnvSettings): string[];
  /** In place of `Picture`, where its code is large. */
  load?(): Promise<{ default: Component<PictureProps> }>;
  /** An observation without what every one repeats, for a replay's list. */
  gist?(observation: string): string;
  /** The headline gives nothing away, so a person who plays may read it. */
  isOpen?: boolean;
  /** Of a replay, where steps are small. */
  stepMilliseconds?: number;
}

/** For an environment with no scene of its own. */
const PLAIN_TEXT: Scene = {
  invitation: 'Teach a small transformer this game.',
  headline: ({ intro }) => intro.slice(0, 200),
  Picture: TextScene,
};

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
    success: 'Success is a right answer, whatever the judges say.',
    headline: ({ intro }) => intro,
  },
  sorting: {
    invitation: 'Teach a language model to sort words.',
    success: 'No held-out word occurs in training.',
    headline: ({ intro }) => intro,
  },
  overcooked: {
    invitation: 'Teach two chefs to cook together.',
    success: 'Success is serving enough soups in time. This world is closed: every episode has the same kitchen.',
    headline: (_, env) => `Kitchen: ${(env as OvercookedSettings).layout.replace('_', ' ')}`,
    Picture: KitchenScene,
    stepMilliseconds: 300,
  },
  pistonball: {
    invitation: 'Teach a row of pistons to roll a ball.',
    success: 'Success is the ball touching the left wall in time.',
    headline: () => 'Roll the ball to the left wall',
    Picture: PistonScene,
    stepMilliseconds: 60,
  },
  passphrase: {
    invitation: 'Teach a team to say its passphrase.',
    success: 'Success is the right word from every agent. No held-out word occurs in training.',
    headline: () => 'Say the passphrase',
    Picture: CardsScene,
    isOpen: true,
  },
  webshop: {
    invitation: 'Teach a small transformer to shop.',
    success: 'Success is a purchase with every attribute and option, within the price.',
    headline: ({ intro }) => `“${readPage(intro).instruction}”`,
    load: () => import('./worlds/WebShopScene.svelte'),
    gist(observation) {
      const { instruction, item, strings } = readPage(observation);
      return (
        item?.title ??
        (strings.join(' · ') || (instruction ? 'The search page' : observation.replaceAll(SEPARATOR, ' · ')))
      );
    },
    isOpen: true,
    stepMilliseconds: 900,
  },
  scienceworld: {
    invitation: 'Teach a small transformer to do experiments.',
    success: 'Success is a score of 100.',
    headline: ({ intro }) => intro.split('\n')[0],
    load: () => import('./worlds/ScienceWorldScene.svelte'),
    isOpen: true,
  },
  'tau-bench': {
    invitation: 'Teach a small transformer to serve customers.',
    success: 'Success is leaving the database as the customer and the policy want it.',
    headline: () => 'Serve the customer',
    load: () => import('./worlds/TauBenchScene.svelte'),
    isOpen: true,
    stepMilliseconds: 700,
  },
  'own-task': {
    invitation: 'Teach a model your own task.',
    success: 'Success is meeting every reward. No held-out prompt occurs in training.',
    headline: ({ intro }) => intro,
    rewardNames: (env) => (env as OwnTaskSettings).rewards,
  },
  openenv: { ...PLAIN_TEXT, invitation: 'Teach a small transformer a server’s game.' },
  plugin: { ...PLAIN_TEXT, invitation: 'Teach a small transformer your own game.' },
};

const SPEAKING_TEAM: Scene = {
  invitation: 'Teach a team to answer together.',
  success: 'Success is a right answer from the last speaker.',
  headline: ({ intro }) => intro.split('\n')[0],
  Picture: SpeakersScene,
};

/** Undefined for an agent who plays alone. */
export function teamOf(env: EnvSettings): string[] | undefined {
  const agents = agentsOf(environmentNamed(env.name), env);
  return agents.length > 1 ? agents : undefined;
}

export const sceneOf = (env: EnvSettings): Scene =>
  ['maths', 'own-task'].includes(env.name) && teamOf(env) ? SPEAKING_TEAM : (SCENES[env.name] ?? PLAIN_TEXT);

export const hasPicture = (env: EnvSettings): boolean => Boolean(sceneOf(env).Picture ?? sceneOf(env).load);
