/** ScienceWorld's scoring: subgoals in order, and optional ones that stay earned. */
import type { House } from './house.ts';
import { isPowered, loopOf, STAGES } from './physics.ts';
import type { Experiment, Kind } from './tasks.ts';
import { FLOWER_POTS, INVENTORY, phaseOf, RECIPES, type Thing } from './things.ts';

/** It is met by focusing on a thing that fits, or by the state of the thing in focus. */
type Ordered = { name: string } & ({ focusOn(thing: Thing): boolean } | { holds(thing: Thing): boolean | 'failed' });

interface Goal {
  ordered: Ordered[];
  optional: Record<string, () => unknown>;
}

const FAILED = -100;

const FITS: Record<string, (thing: Thing) => boolean> = {
  'living thing': ({ life }) => life !== undefined,
  'non-living thing': ({ life }) => life === undefined,
  animal: ({ life }) => life === 'animal',
  plant: ({ life }) => life === 'plant',
};

function goalOf({ kind, target, boxes }: Experiment, house: House, measured: ReadonlySet<Thing>): Goal {
  const all = (name: string): Thing[] => house.things.filter((thing) => thing.name === name);
  const focus = (name: string): Ordered => ({ name: `focused on ${name}`, focusOn: (thing) => thing.name === name });
  const sees = (name: string) => (): boolean => all(name).some((thing) => house.isVisible(thing));
  const isIn = (room: string) => (): boolean => house.room === room;
  const carries = (): boolean => house.focus?.place === INVENTORY;
  const linked = (name: string, count: number) => (): boolean => house.linkedTo(house.named(name)!).length >= count;
  const planted = (name: string): Thing[] =>
    all(name).filter(
      ({ place }) => FLOWER_POTS.includes(place) && house.in(place).some((held) => held.name === 'soil'),
    );
  const boxed: Ordered = {
    name: 'in the box',
    holds: ({ place }) => (place === boxes[1] ? 'failed' : place === boxes[0]),
  };
  const changeOfState = (phase: string, device: string, isReady: (device: Thing) => unknown): Goal => ({
    ordered: [focus(target), { name: phase, holds: (thing) => phaseOf(thing) === phase }],
    optional: {
      'in the kitchen': isIn('kitchen'),
      [`found ${target}`]: sees(target),
      [`in the ${device}`]: () => house.isWithin(house.focus, device),
      [`${device} at work`]: () => house.isWithin(house.focus, device) && isReady(house.named(device)!),
    },
  });

  const goals: Record<Kind, () => Goal> = {
    find: () => ({
      ordered: [{ name: 'focused', focusOn: FITS[target] }, boxed],
      optional: {
        'picked up': carries,
        'at the box': () => house.focus && house.isVisible(house.focus) && sees(boxes[0])(),
      },
    }),
    melt: () => changeOfState('liquid', 'stove', ({ on }) => on),
    boil: () => changeOfState('gas', 'stove', ({ on }) => on),
    freeze: () => changeOfState('solid', 'freezer', ({ open }) => !open),
    mix() {
      const [one, other] = RECIPES[target.split(' ')[0]].map((colour) => `${colour} paint`);
      return {
        ordered: [focus(target)],
        optional: {
          'in the art studio': isIn('art studio'),
          [`found ${one}`]: sees(one),
          poured: () => all(one).some(({ place }) => house.named(place) && all(other)[0].place === place),
          mixed: sees(target),
        },
      };
    },
    power: () => ({
      ordered: [focus(target), { name: 'powered', holds: (thing) => isPowered(house, thing) }],
      optional: {
        'in the workshop': isIn('workshop'),
        'one terminal': linked(target, 1),
        'both terminals': linked(target, 2),
        'battery connected': linked('battery', 1),
      },
    }),
    measure: () => ({
      ordered: [focus('thermometer'), focus(target), { ...focus(boxes[0]), name: 'answered' }],
      optional: {
        'found thermometer': sees('thermometer'),
        'picked up': () => house.named('thermometer')!.place === INVENTORY,
        measured: () => measured.has(house.named(target)!),
      },
    }),
    conductivity: () => ({
      ordered: [focus(target), boxed],
      optional: {
        [`found ${target}`]: sees(target),
        'in the workshop': () => house.roomOf(house.named(target)!) === 'workshop' && house.room === 'workshop',
        'one terminal': linked(target, 1),
        'both terminals': linked(target, 2),
        tested: () => loopOf(house, house.named(target)!)?.filter(({ circuit }) => /load|battery/.test(circuit!))[1],
      },
    }),
    'grow-plant': () => ({
      ordered: [
        focus(target),
        ...Object.entries(STAGES)
          .slice(1)
          .map(([name, from]) => ({ name, holds: ({ age }: Thing) => age >= from })),
      ],
      optional: { 'found seed': sees(target), 'picked up': carries, planted: () => planted(target).length },
    }),
    'grow-fruit'() {
      const seed = `${target} seed`;
      const count = (from: number) => (): boolean => all(seed).filter(({ age }) => age >= from).length > 1;
      return {
        ordered: [focus(target)],
        optional: {
          'found seeds': sees(seed),
          'found soil': sees('soil'),
          'one planted': () => planted(seed).length > 0,
          'two planted': () => planted(seed).length > 1,
          seedlings: count(STAGES.seedling),
          adults: count(STAGES.adult),
          flowers: count(STAGES.flowering),
          pollinated: () => all(seed).some(({ pollinated }) => pollinated),
          fruit: sees(target),
        },
      };
    },
  };
  return goals[kind]();
}

export class Scorecard {
  /** What the thermometer has been used on. */
  readonly measured = new Set<Thing>();
  readonly #goal: Goal;
  readonly #earned = new Set<string>();
  #position = 0;
  #focus?: Thing;
  #hasFailed = false;

  constructor(
    task: Experiment,
    private readonly house: House,
  ) {
    this.#goal = goalOf(task, house, this.measured);
  }

  /** From 0 to 100, or −100 after a failure. */
  get score(): number {
    const n = this.#goal.ordered.length;
    const m = Object.keys(this.#goal.optional).length;
    return this.#hasFailed
      ? FAILED
      : Math.round(100 * Math.min(1, this.#position / n + this.#earned.size / (m * (n + 1))));
  }

  get isComplete(): boolean {
    return this.#position === this.#goal.ordered.length;
  }

  get isOver(): boolean {
    return this.#hasFailed || this.isComplete;
  }

  /** Returns the names of the subgoals that have just been met. */
  update(): string[] {
    const { ordered, optional } = this.#goal;
    const met = Object.keys(optional).filter((name) => !this.#earned.has(name) && optional[name]());
    for (const name of met) this.#earned.add(name);

    const { focus } = this.house;
    let isNew = focus !== this.#focus;
    this.#focus = focus;
    while (focus && !this.isOver) {
      const next = ordered[this.#position];
      const verdict = isNew
        ? ('focusOn' in next && next.focusOn(focus)) || 'failed'
        : 'holds' in next && next.holds(focus);
      isNew = false;
      if (verdict === false) break;
      if (verdict === 'failed') this.#hasFailed = true;
      else met.push(ordered[this.#position++].name);
    }
    return met;
  }
}
