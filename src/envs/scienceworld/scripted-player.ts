/** Does each experiment by the book. It knows where appliances stand and how paints mix, and reads all else. */
import type { Player } from '../../core/env.ts';
import { playerOf, type Script, type Seen } from '../script.ts';
import { ANIMALS, FLOWER_POTS, HALLWAY, LIFELESS, LOADS, PLANTS, RECIPES, SIDE_ROOMS, WIRES } from './things.ts';

const MEMBERS: Record<string, string[]> = {
  'living thing': ANIMALS,
  animal: ANIMALS,
  plant: PLANTS,
  'non-living thing': LIFELESS,
};

class Scientist {
  #room = '';

  constructor(private readonly seen: Seen) {}

  *work(): Script {
    const { text } = this.seen;
    this.#room = /called the (.+?)\./.exec(text)![1];
    const methods: [RegExp, (...named: string[]) => Script][] = [
      [/find a\(n\) (.+?)\..* to the (\w+ box) in the (.+?)\./, this.#find],
      [/to (melt|boil|freeze) (.+?)\./, this.#changeState],
      [/to make (\w+) paint/, this.#paint],
      [/turn on the (.+?)\./, this.#power],
      [/temperature of (.+?), which is in the (.+?)\..* above (\d+).*? the (\w+ box).*? the (\w+ box)/, this.#measure],
      [/conductivity of (.+?), which is in the (.+?)\..*? the (\w+ box).*? the (\w+ box)/, this.#testConductivity],
      [/from the (\w+ seed), which is in the (.+?)\./, this.#growPlant],
      [/to grow a (\w+)\./, this.#growFruit],
    ];
    const [pattern, method] = methods.find(([some]) => some.test(text))!;
    yield* method.apply(this, pattern.exec(text)!.slice(1));
  }

  #can(action: string): boolean {
    return this.seen.actions.includes(action);
  }

  *#go(room: string): Script {
    if (this.#can(`teleport to ${room}`)) yield `teleport to ${room}`;
    else if (room !== this.#room) {
      for (const next of [HALLWAY, room]) {
        if (this.#can(`open door to ${next}`)) yield `open door to ${next}`;
        yield `go to ${next}`;
      }
    }
    this.#room = room;
  }

  *#uncover(name: string): Script {
    yield* this.#go('kitchen');
    for (const holder of ['cupboard', 'fridge']) {
      if (!this.#can(`focus on ${name}`) && this.#can(`open ${holder}`)) yield `open ${holder}`;
    }
  }

  *#find(group: string, box: string, room: string): Script {
    yield* this.#go('garden');
    const name = MEMBERS[group].find((member) => this.#can(`focus on ${member}`));
    yield* [`focus on ${name}`, `pick up ${name}`];
    yield* this.#go(room);
    yield `move ${name} to ${box}`;
  }

  *#changeState(verb: string, name: string): Script {
    const moved = verb === 'melt' ? name : 'glass cup';
    yield* this.#uncover(moved);
    if (name === 'water') yield* ['activate sink', 'dunk glass cup into sink'];
    yield `focus on ${name}`;
    if (verb === 'freeze') yield* ['open freezer', `move ${moved} to freezer`, 'close freezer'];
    else yield* [`move ${moved} to stove`, 'activate stove'];
    for (;;) yield 'wait';
  }

  *#paint(colour: string): Script {
    yield* this.#go('art studio');
    yield 'read recipe';
    yield* this.#pour(colour);
    yield `focus on ${colour} paint`;
  }

  *#pour(colour: string): Script {
    if (!Object.hasOwn(RECIPES, colour)) return yield `pour ${colour} can into bowl`;
    for (const part of RECIPES[colour]) yield* this.#pour(part);
    yield 'mix bowl';
  }

  *#loop(parts: readonly string[]): Script {
    for (const [i, part] of parts.entries()) {
      yield* [`connect ${part} to ${WIRES[i]}`, `connect ${part} to ${WIRES[(i + 1) % parts.length]}`];
    }
  }

  *#power(load: string): Script {
    yield* this.#go('workshop');
    yield `focus on ${load}`;
    yield* this.#loop([load, 'battery']);
  }

  *#measure(name: string, room: string, threshold: string, above: string, below: string): Script {
    yield* this.#uncover('thermometer');
    yield* ['focus on thermometer', 'pick up thermometer'];
    yield* this.#go(room);
    yield* [`focus on ${name}`, `use thermometer on ${name}`];
    yield `focus on ${Number(/-?\d+/.exec(this.seen.text)) > Number(threshold) ? above : below}`;
  }

  *#testConductivity(name: string, room: string, ifSo: string, ifNot: string): Script {
    yield* this.#go(room);
    yield* [`focus on ${name}`, `pick up ${name}`];
    yield* this.#go('workshop');
    yield* this.#loop([name, LOADS.find((load) => this.#can(`focus on ${load}`))!, 'battery']);
    yield `move ${name} to ${this.seen.text.endsWith(' is on.') ? ifSo : ifNot}`;
  }

  *#water(pots: readonly string[]): Script {
    for (const pot of pots) yield `pour jug into ${pot}`;
    yield 'wait';
  }

  *#growPlant(seed: string, room: string): Script {
    yield* this.#go(room);
    yield* [`focus on ${seed}`, `pick up ${seed}`];
    yield* this.#go('greenhouse');
    if (!this.seen.text.includes('soil')) yield 'look around';
    const pot = FLOWER_POTS.find((some) => this.seen.text.includes(`${some} (holding soil`))!;
    yield* [`move ${seed} to ${pot}`, 'move jug to trough', 'activate trough'];
    for (;;) yield* this.#water([pot]);
  }

  *#takeBoth(name: string): Script {
    yield* [`pick up ${name}`, `pick up ${name} in ${this.#room}`];
  }

  *#growFruit(fruit: string): Script {
    const seed = `${fruit} seed`;
    for (const room of SIDE_ROOMS) if (!this.#can(`pick up ${seed}`)) yield* this.#go(room);
    yield* this.#takeBoth(seed);
    yield* this.#go('garden');
    yield* this.#takeBoth('soil');
    yield* this.#go('greenhouse');
    for (const name of ['soil', seed]) {
      yield* [`move ${name} to ${FLOWER_POTS[0]}`, `move ${name} in inventory to ${FLOWER_POTS[1]}`];
    }
    yield* ['open bee hive', 'move jug to trough', 'activate trough'];
    const picking = new RegExp(`^focus on ${fruit}( in .*)?$`);
    for (;;) {
      const ripe = this.seen.actions.find((action) => picking.test(action));
      yield* ripe ? [ripe] : this.#water(FLOWER_POTS);
    }
  }
}

export const scriptedPlayer = (): Player => playerOf((seen) => new Scientist(seen).work(), 'look around');
