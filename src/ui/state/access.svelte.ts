import type { Config } from '../../training/config.ts';
import type { Access } from '../../workers/browser-platform.ts';
import type { PickedFile } from '../dropped-files.ts';
import { settings } from './settings.svelte.ts';

const folderOf = ({ path }: PickedFile): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

/** Chosen folders and secrets. They are forgotten with the tab. */
class AccessState {
  #folders = $state.raw<[name: string, files: File[]][]>([]);
  apiKey = $state('');
  hubToken = $state('');

  get plain(): Access {
    return {
      folders: new Map(this.#folders),
      apiKey: this.apiKey,
      keyUrl: settings.usable.chat.url,
      hubToken: this.hubToken,
    };
  }

  /** A link or a file must not redirect the key to a server of its own. */
  forgetKeyUnless({ chat }: Config): void {
    if (chat.url !== settings.usable.chat.url) this.apiKey = '';
  }

  /** Takes the outermost folder with a file that matches `marker`, or else the outermost of all, and returns its name. */
  add(picked: readonly PickedFile[], marker: RegExp): string {
    const outermost = picked.toSorted((a, b) => folderOf(a).length - folderOf(b).length);
    const folder = folderOf(outermost.find(({ file }) => marker.test(file.name)) ?? outermost[0]);
    const files = picked.filter((other) => folderOf(other) === folder).map(({ file }) => file);
    const name = folder || 'chosen files';
    this.#folders = [...this.#folders, [name, files]];
    return name;
  }
}

export const access = new AccessState();
