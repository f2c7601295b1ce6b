import { MediaQuery } from 'svelte/reactivity';
import { z } from 'zod';
import { Kept } from './kept.svelte.ts';

/** Follows the system until a person chooses. */
class Theme {
  readonly #system = new MediaQuery('prefers-color-scheme: dark');
  readonly #chosen = new Kept('theme', z.enum(['light', 'dark']).nullable(), null);

  get dark(): boolean {
    return this.#chosen.current ? this.#chosen.current === 'dark' : this.#system.current;
  }

  toggle(): void {
    this.#chosen.current = this.dark ? 'light' : 'dark';
  }
}

export const theme = new Theme();

/** Okabe and Ito's colours, shaded to read on either background. */
const RUN_COLOURS = {
  light: ['#2856d6', '#d55e00', '#008a63', '#b8559a', '#a37a00', '#2a94c9', '#565e6c'],
  dark: ['#86a8ff', '#ff9a4d', '#3fd0a3', '#ec9bd0', '#f0d442', '#6fd0f7', '#a5adbb'],
};

const GOLDEN_ANGLE = 137.5;

/** By a run's place on its chart, from 0. Past the named colours, hues are spread so that none repeats. */
export function runColour(place: number): string {
  const spread = `oklch(${theme.dark ? 0.8 : 0.5} 0.14 ${(place * GOLDEN_ANGLE) % 360})`;
  return RUN_COLOURS[theme.dark ? 'dark' : 'light'][place] ?? spread;
}
