/** ALFWorld's actions. One function lists what is admissible and what each command does, so the two cannot disagree. */
import type { Env, Observation, StepResult } from '../../core/env.ts';
import { memoised } from '../../core/memo.ts';
import { copyGame, heldItem, TREATMENTS, type Condition, type Game, type Item } from './game.ts';
import { milestonesOf, type Milestone } from './goal.ts';
import { describeItem, describeLocation, describeReceptacle, HELP, intro, REFUSAL } from './wording.ts';

/** Each command's effect changes the game and returns the reply. */
export type Commands = Map<string, () => string>;

const goTo = memoised((name) => ['go to', name].join(' '));
const examine = memoised((name) => ['examine', name].join(' '));

function change(item: Item, gains: Condition, loses?: Condition): void {
  item.conditions = [...item.conditions.filter((condition) => condition !== gains && condition !== loses), gains];
}

function addDoorCommands(commands: Commands, game: Game, index: number): void {
  const receptacle = game.receptacles[index];
  const verb = receptacle.open ? 'close' : 'open';
  commands.set(`${verb} ${receptacle.name}`, () => {
    receptacle.open = !receptacle.open;
    return `You ${verb} the ${receptacle.name}.${receptacle.open ? ` ${describeReceptacle(game, index)}` : ''}`;
  });
}

function addTakeCommand(commands: Commands, game: Game, itemIndex: number, index: number): void {
  const item = game.items[itemIndex];
  const { name } = game.receptacles[index];
  commands.set(`take ${item.name} from ${name}`, () => {
    game.held = itemIndex;
    item.places = item.places.filter((place) => place !== index);
    item.locations = item.locations.filter((location) => location !== game.location);
    return `You pick up the ${item.name} from the ${name}.`;
  });
}

function addPutCommand(commands: Commands, game: Game, held: Item, index: number): void {
  const { name } = game.receptacles[index];
  const [verb, preposition] = game.dialect === 'old' ? ['put', 'in/on'] : ['move', 'to'];
  commands.set(`${verb} ${held.name} ${preposition} ${name}`, () => {
    game.held = undefined;
    held.places = [...new Set([...held.places, index])];
    held.locations = [...new Set([...held.locations, game.location])];
    return `You ${verb} the ${held.name} ${preposition} the ${name}.`;
  });
}

function addCommandsAt(commands: Commands, game: Game, index: number): void {
  const { name, type, openable, open } = game.receptacles[index];
  const reachable = !openable || open;
  const held = heldItem(game);

  commands.set(examine(name), () => describeReceptacle(game, index));
  if (openable) addDoorCommands(commands, game, index);
  game.items.forEach((item, itemIndex) => {
    if (!item.places.includes(index)) return;
    if (reachable && !held && item.traits.includes('pickupable')) addTakeCommand(commands, game, itemIndex, index);
    if (!item.traits.includes('toggleable')) return;
    commands.set(`use ${item.name}`, () => {
      change(item, 'toggled');
      return `You turn on the ${item.name}.`;
    });
  });
  if (!held) return;

  if (reachable && game.fits.includes(`${type}/${held.type}`)) addPutCommand(commands, game, held, index);
  for (const [verb, { appliances, needs, gives, removes }] of Object.entries(TREATMENTS)) {
    if (!appliances.some((appliance) => appliance === type) || !held.traits.includes(needs)) continue;
    commands.set(`${verb} ${held.name} with ${name}`, () => {
      change(held, gives, removes);
      return `You ${verb} the ${held.name} using the ${name}.`;
    });
  }
}

function addSliceCommands(commands: Commands, game: Game, knife: Item): void {
  for (const item of game.items) {
    if (!item.traits.includes('sliceable') || !item.locations.includes(game.location)) continue;
    commands.set(`slice ${item.name} with ${knife.name}`, () => {
      change(item, 'sliced');
      return `You sliced the ${item.name} with the ${knife.name}.`;
    });
  }
}

export function admissibleCommands(game: Game): Commands {
  const commands: Commands = new Map();
  const held = heldItem(game);
  commands.set('look', () => describeLocation(game));
  commands.set('inventory', () => (held ? `You are carrying: a ${held.name}.` : 'You are not carrying anything.'));
  if (game.dialect === 'new') commands.set('help', () => HELP);
  if (held) commands.set(`examine ${held.name}`, () => describeItem(held));
  if (held?.type === 'knife' || held?.type === 'butterknife') addSliceCommands(commands, game, held);

  game.receptacles.forEach(({ name, location }, index) => {
    if (location === game.location) return addCommandsAt(commands, game, index);
    commands.set(goTo(name), () => {
      game.location = location;
      return `You arrive at ${game.dialect === 'old' ? location : name}. ${describeReceptacle(game, index)}`;
    });
  });
  return commands;
}

export class AlfworldEnv implements Env<Game> {
  #game?: Game;
  #commands: Commands = new Map();
  #milestones: Milestone[] = [];
  #reached = 0;
  #steps = 0;

  constructor(private readonly maxSteps: number) {}

  /** The whole state, hidden things included. It is for drawing the room, and no policy may see it. */
  get game(): Game {
    if (!this.#game) throw new Error('Call reset before step.');
    return this.#game;
  }

  reset(task: Game): Observation {
    this.#game = copyGame(task);
    this.#milestones = milestonesOf(task);
    this.#reached = this.#steps = 0;
    return this.#observe(intro(task));
  }

  step(action: string): StepResult {
    const effect = this.#commands.get(action.trim());
    const text = effect?.() ?? REFUSAL;
    const success = this.#milestones[this.#milestones.length - 1].holds(this.game);

    // The count only rises, so undoing and redoing a milestone earns nothing.
    const before = this.#reached;
    if (success) this.#reached = this.#milestones.length;
    while (this.#milestones[this.#reached]?.holds(this.game)) this.#reached++;

    return {
      observation: this.#observe(text),
      reward: Number(success),
      done: success,
      truncated: ++this.#steps >= this.maxSteps && !success,
      success,
      valid: effect !== undefined,
      milestone: this.#reached > before ? this.#milestones[this.#reached - 1].name : undefined,
    };
  }

  #observe(text: string): Observation {
    this.#commands = admissibleCommands(this.game);
    // Text alone would pool arriving with the item and arriving without it.
    const stateKey = `${this.#reached}|${heldItem(this.game)?.name ?? ''}|${text}`;
    return { text, stateKey, actions: [...this.#commands.keys()].sort() };
  }
}
