import type { Component } from 'svelte';
import Train from './views/Train.svelte';

/** Either there from the start, or fetched at the first visit. */
export type Page = { Page: Component } | { load(): Promise<{ default: Component }> };

export interface View {
  /** In the address, after the #. */
  name: string;
  label: string;
  /** Views may share one, which then reads the address itself. */
  page: Page;
  /** A link for a class shows only these. */
  forClass?: boolean;
}

export interface Place {
  label: string;
  views: View[];
}

const TRAIN: Page = { Page: Train };

export const PLACES: Place[] = [
  {
    label: 'Train',
    views: [
      { name: 'train', label: 'New run', page: TRAIN, forClass: true },
      { name: 'task', label: 'Your task', page: { load: () => import('./views/OwnTask.svelte') } },
      { name: 'questions', label: 'Your table', page: { load: () => import('./views/YourTable.svelte') } },
      { name: 'run', label: 'Progress', page: TRAIN, forClass: true },
    ],
  },
  {
    label: 'Try',
    views: [
      { name: 'try', label: 'Ask', page: { load: () => import('./views/Ask.svelte') } },
      { name: 'games', label: 'Watch', page: { load: () => import('./views/Watch.svelte') } },
      {
        name: 'play',
        label: 'Play by hand',
        page: { load: () => import('./views/PlayByHand.svelte') },
        forClass: true,
      },
      { name: 'chat', label: 'Chat', page: { load: () => import('./views/Chat.svelte') } },
    ],
  },
  {
    label: 'Research',
    views: [
      {
        name: 'microscope',
        label: 'Microscope',
        page: { load: () => import('./views/Microscope.svelte') },
        forClass: true,
      },
      { name: 'editor', label: 'Editor', page: { load: () => import('./views/Editor.svelte') } },
      { name: 'experiments', label: 'Experiments', page: { load: () => import('./views/Experiments.svelte') } },
    ],
  },
  {
    label: 'Learn',
    views: [{ name: 'lessons', label: 'Lessons', page: { load: () => import('./views/Lessons.svelte') } }],
  },
  {
    label: 'Runs',
    views: [
      { name: 'runs', label: 'Stored runs', page: { load: () => import('./views/Runs.svelte') }, forClass: true },
      { name: 'benchmark', label: 'Benchmark', page: { load: () => import('./views/Benchmark.svelte') } },
    ],
  },
];

export const VIEWS: View[] = PLACES.flatMap(({ views }) => views);

/** Any other address, such as a shared link's, opens the first. */
export const viewNamed = (name: string): View => VIEWS.find((view) => view.name === name) ?? VIEWS[0];
