import { MediaQuery } from 'svelte/reactivity';

/** Follows the system until a person chooses. */
class Theme {
  readonly #system = new MediaQuery('prefers-color-scheme: dark');
  #chosen = $state<boolean>();

  get dark(): boolean {
    return this.#chosen ?? this.#system.current;
  }

  toggle(): void {
    this.#chosen = !this.dark;
    document.documentElement.dataset.theme = this.#chosen ? 'dark' : 'light';
  }
}

export const theme = new Theme();

/** Okabe and Ito's colours, shaded to read on either background. */
const RUN_COLOURS = {
  light: ['#2856d6', '#d55e00', '#008a63', '#b8559a', '#a37a00', '#2a94c9', '#565e6c'],
  dark: ['#86a8ff', '#ff9a4d', '#3fd0a3', '#ec9bd0', '#f0d442', '#6fd0f7', '#a5adbb'],
};

export function runColour(id: number): string {
  const colours = RUN_COLOURS[theme.dark ? 'dark' : 'light'];
  return colours[(id - 1) % colours.length];
}
