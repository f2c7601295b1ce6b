import type { Component } from 'svelte';
import Dashboard from './views/Dashboard.svelte';
import PlayByHand from './views/PlayByHand.svelte';
import RealGames from './views/RealGames.svelte';
import TwentyQuestions from './views/TwentyQuestions.svelte';

export interface View {
  name: string;
  label: string;
  /** Either there from the start, or fetched at the first visit. */
  Page?: Component;
  load?(): Promise<{ default: Component }>;
  /** A link for a class shows only these. */
  forClass?: boolean;
}

export const VIEWS: View[] = [
  { name: 'dashboard', label: 'Dashboard', Page: Dashboard, forClass: true },
  { name: 'task', label: 'Your task', load: () => import('./views/OwnTask.svelte') },
  { name: 'lessons', label: 'Lessons', load: () => import('./views/Lessons.svelte') },
  { name: 'microscope', label: 'Microscope', load: () => import('./views/Microscope.svelte'), forClass: true },
  { name: 'editor', label: 'Editor', load: () => import('./views/Editor.svelte') },
  { name: 'experiments', label: 'Experiments', load: () => import('./views/Experiments.svelte') },
  { name: 'runs', label: 'Runs', load: () => import('./views/Runs.svelte'), forClass: true },
  { name: 'benchmark', label: 'Benchmark', load: () => import('./views/Benchmark.svelte') },
  { name: 'play', label: 'Play by hand', Page: PlayByHand, forClass: true },
  { name: 'games', label: 'Real games', Page: RealGames },
  { name: 'questions', label: '20 Questions', Page: TwentyQuestions },
  { name: 'chat', label: 'Chat', load: () => import('./views/Chat.svelte') },
];
