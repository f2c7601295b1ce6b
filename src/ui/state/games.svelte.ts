import { range } from '../../core/arrays.ts';
import type { Episode } from '../../core/episode.ts';
import { messageOf } from '../../core/errors.ts';
import { isTaskFileName } from '../../core/parse.ts';
import type { Game } from '../../envs/alfworld/game.ts';
import { alfworld, GAME_FILES, type AlfworldSettings } from '../../envs/alfworld/index.ts';
import { presetConfig } from '../../training/config/presets.ts';
import type { PickedFile } from '../dropped-files.ts';
import { access } from './access.svelte.ts';
import { runs } from './runs.svelte.ts';
import { services } from './services.ts';

/** All of ALFWorld is under 4,000 games. */
const MAX_GAMES = 5000;
const SHIPPED = 'alfworld-full';
const EXAMPLES = 12;

interface LoadedGame {
  path: string;
  game: Game;
  episode?: Episode;
}

/** The real games that a person has brought, and how the agent did on them. */
class Games {
  loaded = $state.raw<LoadedGame[]>([]);
  faults = $state.raw<string[]>([]);
  busy = $state<string>();
  /** Who played the episodes. */
  player = $state<string>();
  /** The one chosen for playing by hand. */
  byHand = $state.raw<Game>();

  /** Adds to the games there are. `picking` may take a while, for a large folder. */
  async add(picking: Promise<PickedFile[]>): Promise<void> {
    await this.#work('Reading the files…', async () => {
      const { extension } = GAME_FILES;
      const files = (await picking).filter(({ file }) => isTaskFileName(file.name, extension));
      if (files.length === 0) {
        throw new Error(`No ${extension} file was among those. Choose ALFWorld's game files, or a folder of them.`);
      }
      if (files.length + this.loaded.length > MAX_GAMES) {
        throw new Error(`That is over the limit of ${MAX_GAMES} games. Choose fewer.`);
      }

      files.sort((a, b) => (a.path < b.path ? -1 : 1));
      const results = await services().agents.readTaskFiles(alfworld.name, files);
      this.faults = results.flatMap((result) => ('fault' in result ? result.fault : []));
      const fresh = results.flatMap((result, i) =>
        'task' in result ? { path: files[i].path, game: result.task as Game } : [],
      );
      // Every game file has the same name, so only the contents tell whether it is here already.
      this.loaded = Object.values(
        Object.fromEntries([...this.loaded, ...fresh].map((entry) => [JSON.stringify(entry.game), entry])),
      );
    });
    if (this.loaded.some(({ episode }) => !episode)) await this.play();
  }

  /** For a visitor who has no game files at hand. */
  async addExamples(): Promise<void> {
    const env = presetConfig(SHIPPED).env as AlfworldSettings;
    const first = this.loaded.length;
    const examples = range(EXAMPLES).map((i) => ({
      path: 'A generated room, and not a real game',
      game: alfworld.task(env, 'heldOut', first + i),
    }));
    this.loaded = [...this.loaded, ...examples];
    await this.play();
  }

  /** By default the person's own agent, if there is one. */
  async play(agent = runs.selected?.config.env.name === alfworld.name ? runs.selected : null): Promise<void> {
    if (this.busy) return;
    await this.#work('The agent is playing…', async () => {
      const tasks = this.loaded.map(({ game }) => game);
      const episodes = await (agent
        ? services().agents.playFiles(agent.handle, tasks, access.plain)
        : services().shipped.play(
            `${location.origin}${location.pathname.replace(/[^/]*$/, '')}agents/${SHIPPED}`,
            tasks,
          ));
      this.loaded = this.loaded.map((entry, i) => ({ ...entry, episode: episodes[i] }));
      this.player = agent
        ? `run ${agent.title}, at iteration ${agent.savedIteration}`
        : `the ready-made agent, of the preset ${SHIPPED}`;
    });
  }

  clear(): void {
    this.loaded = [];
    this.faults = [];
  }

  async #work(label: string, work: () => Promise<void>): Promise<void> {
    if (this.busy) {
      this.faults = ['The last games are still being worked on. Add these again in a moment.'];
      return;
    }
    this.busy = label;
    try {
      await work();
    } catch (error) {
      this.faults = [messageOf(error)];
    } finally {
      this.busy = undefined;
    }
  }
}

export const games = new Games();
