import { GONE, HALLWAY, INVENTORY, ROOMS, SIDE_ROOMS, type Thing } from './things.ts';

/** The whole state of a world. */
export class House {
  readonly things: Thing[];
  /** Of side rooms. */
  readonly openDoors: Set<string>;
  links: [Thing, Thing][] = [];
  focus?: Thing;
  /** Containers have names of their own. Water, soil and seeds do not. */
  readonly #named: Map<string, Thing>;

  constructor(
    things: readonly Thing[],
    public room: string,
    /** Doors start open, and the agent can teleport. */
    readonly easy: boolean,
  ) {
    this.things = things.map((thing) => ({ ...thing }));
    this.#named = new Map(this.things.map((thing) => [thing.name, thing]));
    this.openDoors = new Set(easy ? SIDE_ROOMS : []);
  }

  named(name: string): Thing | undefined {
    return this.#named.get(name);
  }

  /** What lies directly in a place. */
  in(place: string): Thing[] {
    return this.things.filter((thing) => thing.place === place);
  }

  isWithin(thing: Thing | undefined, place: string): boolean {
    return thing !== undefined && (thing.place === place || this.isWithin(this.named(thing.place), place));
  }

  /** A room, or GONE. */
  roomOf(thing: Thing): string {
    if (thing.place === INVENTORY) return this.room;
    return thing.place === GONE || ROOMS.includes(thing.place) ? thing.place : this.roomOf(this.named(thing.place)!);
  }

  isVisible(thing: Thing): boolean {
    const holder = this.named(thing.place);
    return holder ? holder.open !== false && this.isVisible(holder) : [this.room, INVENTORY].includes(thing.place);
  }

  /** The rooms next to this one, each with the side room whose door leads there. */
  get exits(): { to: string; door: string }[] {
    return this.room === HALLWAY ? SIDE_ROOMS.map((to) => ({ to, door: to })) : [{ to: HALLWAY, door: this.room }];
  }

  linkedTo(thing: Thing): Thing[] {
    return this.links.flatMap(([a, b]) => (a === thing ? b : b === thing ? a : []));
  }

  unlink(thing: Thing): void {
    this.links = this.links.filter((link) => !link.includes(thing));
  }

  /** It leaves its circuit. */
  move(thing: Thing, place: string): void {
    this.unlink(thing);
    thing.place = place;
  }
}
