/** ALFWorld's actions. One function lists what is admissible and what each command does, so the two cannot disagree. */
import { cachedFor } from '../../core/memo.ts';
import { heldItem, TREATMENTS, type Condition, type Game, type Item } from './game.ts';
import { describeItem, describeLocation, describeReceptacle, HELP } from './wording.ts';

/** Changes a game and returns the reply. It keeps indices only, so it serves every episode of a task. */
type Effect = (game: Game) => string;
type Command = [action: string, effect: Effect];

/** In alphabetical order. */
export interface Admissible {
  actions: string[];
  effects: Effect[];
}

const TREATMENT_LIST = Object.entries(TREATMENTS);

function change(item: Item, gains: Condition, loses?: Condition): void {
  item.conditions = [...item.conditions.filter((condition) => condition !== gains && condition !== loses), gains];
}

function goCommand({ receptacles, dialect }: Game, index: number): Command {
  const { name, location } = receptacles[index];
  const arrival = `You arrive at ${dialect === 'old' ? location : name}. `;
  function go(game: Game): string {
    game.location = location;
    return arrival + describeReceptacle(game, index);
  }
  return [`go to ${name}`, go];
}

function doorCommand({ receptacles }: Game, index: number): Command {
  const { name, open } = receptacles[index];
  const verb = open ? 'close' : 'open';
  function swing(game: Game): string {
    game.receptacles[index].open = !open;
    return `You ${verb} the ${name}.${open ? '' : ` ${describeReceptacle(game, index)}`}`;
  }
  return [`${verb} ${name}`, swing];
}

function takeCommand({ items, receptacles }: Game, itemIndex: number, index: number): Command {
  const { name } = receptacles[index];
  function take(game: Game): string {
    const item = game.items[itemIndex];
    game.held = itemIndex;
    item.places = item.places.filter((place) => place !== index);
    item.locations = item.locations.filter((location) => location !== game.location);
    return `You pick up the ${item.name} from the ${name}.`;
  }
  return [`take ${items[itemIndex].name} from ${name}`, take];
}

function putCommand({ receptacles, dialect }: Game, item: string, index: number): Command {
  const { name } = receptacles[index];
  const [verb, preposition] = dialect === 'old' ? ['put', 'in/on'] : ['move', 'to'];
  function put(game: Game): string {
    const held = heldItem(game)!;
    game.held = undefined;
    held.places = [...new Set([...held.places, index])];
    held.locations = [...new Set([...held.locations, game.location])];
    return `You ${verb} the ${item} ${preposition} the ${name}.`;
  }
  return [`${verb} ${item} ${preposition} ${name}`, put];
}

function changeCommand(action: string, reply: string, itemIndex: number, gains: Condition, loses?: Condition): Command {
  function effect(game: Game): string {
    change(game.items[itemIndex], gains, loses);
    return reply;
  }
  return [action, effect];
}

function addCommandsAt(commands: Command[], game: Game, index: number): void {
  const { name, type, openable, open } = game.receptacles[index];
  const reachable = !openable || open;
  const held = heldItem(game);

  commands.push([`examine ${name}`, (now) => describeReceptacle(now, index)]);
  if (openable) commands.push(doorCommand(game, index));
  game.items.forEach(({ name: item, places, traits }, itemIndex) => {
    if (!places.includes(index)) return;
    if (reachable && !held && traits.includes('pickupable')) commands.push(takeCommand(game, itemIndex, index));
    if (traits.includes('toggleable')) {
      commands.push(changeCommand(`use ${item}`, `You turn on the ${item}.`, itemIndex, 'toggled'));
    }
  });
  if (!held) return;

  if (reachable && game.fits.includes(`${type}/${held.type}`)) commands.push(putCommand(game, held.name, index));
  for (const [verb, { appliances, needs, gives, removes }] of TREATMENT_LIST) {
    if (!appliances.some((appliance) => appliance === type) || !held.traits.includes(needs)) continue;
    const reply = `You ${verb} the ${held.name} using the ${name}.`;
    commands.push(changeCommand(`${verb} ${held.name} with ${name}`, reply, game.held!, gives, removes));
  }
}

const isKnife = (item?: Item): item is Item => item?.type === 'knife' || item?.type === 'butterknife';
const isSliceable = ({ traits, locations }: Item, game: Game): boolean =>
  locations.includes(game.location) && traits.includes('sliceable');

const describeHeld: Effect = (game) => describeItem(heldItem(game)!);

function inventory(game: Game): string {
  const held = heldItem(game);
  return held ? `You are carrying: a ${held.name}.` : 'You are not carrying anything.';
}

/** All that the admissible commands of a task depend on. */
function situationOf(game: Game): string {
  const { receptacles, items, location, held = -1 } = game;
  let key = String(held);
  for (let index = 0; index < receptacles.length; index++) {
    if (receptacles[index].location !== location) continue;
    key += (receptacles[index].open ? '+' : '-') + index;
    for (let i = 0; i < items.length; i++) if (items[i].places.includes(index)) key += `,${i}`;
  }
  if (isKnife(items[held])) items.forEach((item, i) => isSliceable(item, game) && (key += `/${i}`));
  return key;
}

/** A group's episodes meet the same situations again and again, and get the very same lists. */
export class CommandLists {
  readonly #goCommands: Command[];
  readonly #known = new Map<string, Admissible>();

  constructor(task: Game) {
    this.#goCommands = task.receptacles.map((_, index) => goCommand(task, index));
  }

  admissibleIn(game: Game): Admissible {
    const situation = situationOf(game);
    let admissible = this.#known.get(situation);
    if (!admissible) this.#known.set(situation, (admissible = this.#list(game)));
    return admissible;
  }

  #list(game: Game): Admissible {
    const commands: Command[] = [
      ['look', describeLocation],
      ['inventory', inventory],
    ];
    const held = heldItem(game);
    if (game.dialect === 'new') commands.push(['help', () => HELP]);
    if (held) commands.push([`examine ${held.name}`, describeHeld]);
    if (isKnife(held)) {
      game.items.forEach((item, i) => {
        if (!isSliceable(item, game)) return;
        const reply = `You sliced the ${item.name} with the ${held.name}.`;
        commands.push(changeCommand(`slice ${item.name} with ${held.name}`, reply, i, 'sliced'));
      });
    }
    game.receptacles.forEach(({ location }, index) => {
      if (location === game.location) addCommandsAt(commands, game, index);
      else commands.push(this.#goCommands[index]);
    });
    // A lamp that stands in two receptacles here has one command.
    const effects = new Map(commands);
    const actions = [...effects.keys()].sort();
    return { actions, effects: actions.map((action) => effects.get(action)!) };
  }
}

export const commandsOf = cachedFor((task: Game) => new CommandLists(task));
