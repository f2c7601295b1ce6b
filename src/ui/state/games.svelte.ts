import { z } from 'zod';
import { messageOf } from '../../core/errors.ts';
import { isRecord, isTaskFileName } from '../../core/parse.ts';
import type { Game } from '../../envs/alfworld/game.ts';
import { alfworld, GAME_FILES } from '../../envs/alfworld/index.ts';
import type { PickedFile } from '../dropped-files.ts';
import { RunChoice } from '../try/run-choice.svelte.ts';
import { KeptLarge } from './kept.svelte.ts';
import { services } from './services.ts';
import { toasts } from './toasts.svelte.ts';

/** All of ALFWorld is under 4,000 games. */
const MAX_GAMES = 5000;

const loadedGame = z.object({
  path: z.string(),
  game: z.custom<Game>((game) => isRecord(game) && Array.isArray(game.receptacles)),
});
export type LoadedGame = z.infer<typeof loadedGame>;

/** The real ALFWorld games that a person has brought. */
class Games {
  readonly #kept = new KeptLarge<LoadedGame[]>('games', z.array(loadedGame), []);
  readonly restored = this.#kept.loaded;
  /** Which of the two are watched. */
  readonly tasks = new RunChoice('watched tasks', ['held-out', 'real']);
  faults = $state.raw<string[]>([]);
  #readings = $state(0);

  get loaded(): LoadedGame[] {
    return this.#kept.current;
  }

  get isReading(): boolean {
    return this.#readings > 0;
  }

  /** Adds to the games there are. `picking` may take a while, for a large folder. */
  async add(picking: Promise<PickedFile[]>): Promise<void> {
    this.tasks.current = 'real';
    this.#readings++;
    try {
      await this.restored;
      await this.#read(await picking);
    } catch (error) {
      this.faults = [messageOf(error)];
    } finally {
      this.#readings--;
    }
  }

  clear(): void {
    const removed = this.loaded;
    this.#kept.current = [];
    this.faults = [];
    toasts.offerUndo('The real games are removed.', () => this.#join(removed));
  }

  async #read(picked: PickedFile[]): Promise<void> {
    const { extension } = GAME_FILES;
    const files = picked.filter(({ file }) => isTaskFileName(file.name, extension));
    if (files.length === 0) {
      throw new Error(`No ${extension} file was among those. Choose ALFWorld's game files, or a folder of them.`);
    }
    if (files.length + this.loaded.length > MAX_GAMES) {
      throw new Error(`That is over the limit of ${MAX_GAMES} games. Choose fewer.`);
    }

    files.sort((a, b) => (a.path < b.path ? -1 : 1));
    const results = await services().agents.readTaskFiles(alfworld.name, files);
    this.faults = results.flatMap((result) => ('fault' in result ? result.fault : []));
    this.#join(
      results.flatMap((result, i) => ('task' in result ? { path: files[i].path, game: result.task as Game } : [])),
    );
  }

  /** Every game file has the same name, so only the contents tell whether it is here already. */
  #join(more: LoadedGame[]): void {
    this.#kept.current = Object.values(
      Object.fromEntries([...this.loaded, ...more].map((entry) => [JSON.stringify(entry.game), entry])),
    );
  }
}

export const games = new Games();
