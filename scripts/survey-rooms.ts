/**
 * Counts what stands and lies where in real ALFWorld games, for the generator of surveyed rooms:
 *   node scripts/run-ts.js scripts/survey-rooms.ts FOLDER_OF_VALID_SEEN_GAMES
 * It writes totals by type alone: no room, task or solution can be read back from them.
 */
import { writeFileSync } from 'node:fs';
import { findFiles, readText } from '../src/cli/files.ts';
import { groupBy, sum } from '../src/core/arrays.ts';
import type { Game } from '../src/envs/alfworld/game.ts';
import { GAME_FILES } from '../src/envs/alfworld/index.ts';
import type { Survey } from '../src/envs/alfworld/survey.ts';

const paths = findFiles(process.argv[2], GAME_FILES.extension);
if (paths.some((path) => path.includes('unseen'))) {
  throw new Error('Survey valid_seen alone, to keep valid_unseen a test.');
}
const games = paths.map((path) => GAME_FILES.read(readText(path, GAME_FILES.maxBytes), path));

const countIn = ({ receptacles }: Game, type: string): number => receptacles.filter((one) => one.type === type).length;
const placed = ({ items }: Game): Game['items'] => items.filter(({ places, traits }) => places.length && traits.length);
const rounded = (value: number): number => Number(value.toFixed(2));

function roomOf(game: Game): string {
  return countIn(game, 'fridge')
    ? 'kitchen'
    : countIn(game, 'toilet')
      ? 'bathroom'
      : countIn(game, 'bed')
        ? 'bedroom'
        : 'livingroom';
}

function byType<T>(things: { type: string }[], measure: (type: string) => T): Record<string, T> {
  return Object.fromEntries([...new Set(things.map(({ type }) => type))].sort().map((type) => [type, measure(type)]));
}

function surveyRoom(rooms: Game[]): Survey['rooms'][string] {
  return {
    furniture: byType(
      rooms.flatMap(({ receptacles }) => receptacles),
      (type) => {
        const counts = rooms
          .map((game) => countIn(game, type))
          .filter(Boolean)
          .sort((a, b) => a - b);
        return [rounded(counts.length / rooms.length), counts[0], counts[counts.length >> 1], counts.at(-1)!];
      },
    ),
    items: byType(rooms.flatMap(placed), (type) =>
      rounded(rooms.filter((game) => placed(game).some((item) => item.type === type)).length / rooms.length),
    ),
  };
}

/** Of the items in rooms that have this receptacle, the share that lie in one. */
function placesOf(isCounted: (type: string) => boolean): Record<string, number> {
  const itemsIn = (game: Game): Game['items'] => placed(game).filter(({ type }) => isCounted(type));
  const homes = games.flatMap((game) => itemsIn(game).map(({ places }) => game.receptacles[places[0]]));
  return byType(homes, (type) => {
    const chances = sum(games.filter((game) => countIn(game, type)).map((game) => itemsIn(game).length));
    return rounded(homes.filter((home) => home.type === type).length / chances);
  });
}

const survey: Survey = {
  rooms: Object.fromEntries([...groupBy(games, roomOf)].map(([room, rooms]) => [room, surveyRoom(rooms)])),
  anyItem: placesOf(() => true),
  places: byType(games.flatMap(placed), (item) => placesOf((type) => type === item)),
};
writeFileSync('src/envs/alfworld/survey.json', JSON.stringify(survey));
