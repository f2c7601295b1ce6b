import { addressesSetAside } from '../../core/secrets.ts';
import { serverAddress } from '../../models/chat/settings.ts';
import type { Access } from '../../workers/browser-platform.ts';
import type { PickedFile } from '../dropped-files.ts';
import { settings } from './settings.svelte.ts';

const folderOf = ({ path }: PickedFile): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

/** Chosen folders and secrets. They are forgotten with the tab. */
class AccessState {
  #folders = $state.raw<[name: string, files: File[]][]>([]);
  #keys = $state.raw<Record<string, string>>({});
  hubToken = $state('');

  get plain(): Access {
    // Checking the settings is what sets an address's values aside.
    void settings.usable;
    return {
      folders: new Map(this.#folders),
      keys: this.#keys,
      hubToken: this.hubToken,
      envUrls: addressesSetAside(),
      site: location.href,
    };
  }

  keyFor(url: string): string {
    return (URL.canParse(url) && this.#keys[serverAddress(url)]) || '';
  }

  setKey(url: string, key: string): void {
    this.#keys = { ...this.#keys, [serverAddress(url)]: key };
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
