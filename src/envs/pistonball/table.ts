/** The physics, on planck. Lengths are PettingZoo's pixels, with x from the left wall and y up from a lowered piston. */
import type { Body, World } from 'planck';
import type { Task } from '../../core/env.ts';

export const PISTON_WIDTH = 40;
export const BALL_RADIUS = 40;
export const NOTCH = 4;
export const TOP_NOTCH = 16;

const GRAVITY = 750;
const SECONDS = 1 / 20;
const SUBSTEPS = 3;
/** Box2D is tuned for bodies of about a metre. */
const PIXELS_PER_METRE = 40;
/** Chipmunk multiplies the ball's 0.3 by the surface's 0.64, and their elasticities to 0. */
const FRICTION = 0.192;

export interface Layout extends Task {
  /** Of each piston. */
  notches: number[];
  ball: { x: number; y: number; spin: number };
}

/** Fewer than four pistons would leave the ball no way to go, so a level floor of this width lies to their left. */
export const ledgeWidth = (pistons: number): number => Math.max(0, 4 - pistons) * PISTON_WIDTH;

export const pistonMiddle = (piston: number, pistons: number): number =>
  ledgeWidth(pistons) + (piston + 0.5) * PISTON_WIDTH;

export const fieldWidth = (pistons: number): number => ledgeWidth(pistons) + pistons * PISTON_WIDTH;

const metres = (pixels: number): number => pixels / PIXELS_PER_METRE;

export class PistonTable {
  readonly notches: number[];
  readonly #world: World;
  readonly #ball: Body;
  readonly #pistons: Body[];

  /** The library is fetched only when somebody plays. */
  static async open(layout: Layout): Promise<PistonTable> {
    return new PistonTable(await import('planck'), layout);
  }

  private constructor({ World, Box, Circle, Edge }: typeof import('planck'), { notches, ball }: Layout) {
    this.notches = [...notches];
    const world = (this.#world = new World({ gravity: { x: 0, y: -metres(GRAVITY) }, allowSleep: false }));
    const walls = world.createBody();
    for (const x of [0, metres(fieldWidth(notches.length))]) {
      walls.createFixture(new Edge({ x, y: -5 }, { x, y: 50 }), { friction: FRICTION });
    }
    const ledge = metres(ledgeWidth(notches.length) / 2);
    if (ledge) walls.createFixture(new Box(ledge, 2, { x: ledge, y: -2 }), { friction: FRICTION });
    this.#pistons = notches.map((notch, i) => {
      const piston = world.createKinematicBody({
        x: metres(pistonMiddle(i, notches.length)),
        y: metres(notch * NOTCH),
      });
      piston.createFixture(new Box(metres(PISTON_WIDTH / 2), 2, { x: 0, y: -2 }), { friction: FRICTION });
      return piston;
    });
    this.#ball = world.createDynamicBody({
      position: { x: metres(ball.x), y: metres(ball.y) },
      angularVelocity: ball.spin,
    });
    this.#ball.createFixture(new Circle(metres(BALL_RADIUS)), { density: 1, friction: FRICTION });
  }

  get ball(): { x: number; y: number; angle: number; speed: number } {
    const { x, y } = this.#ball.getPosition();
    const speed = this.#ball.getLinearVelocity().x * PIXELS_PER_METRE;
    return { x: x * PIXELS_PER_METRE, y: y * PIXELS_PER_METRE, angle: this.#ball.getAngle(), speed };
  }

  /** As in PettingZoo, time passes after each piston's move. */
  move(piston: number, notches: number): void {
    const change = Math.max(0, Math.min(TOP_NOTCH, this.notches[piston] + notches)) - this.notches[piston];
    this.notches[piston] += change;
    this.#pistons[piston].setLinearVelocity({ x: 0, y: metres(change * NOTCH) / SECONDS });
    for (let i = 0; i < SUBSTEPS; i++) this.#world.step(SECONDS / SUBSTEPS);
    this.#pistons[piston].setLinearVelocity({ x: 0, y: 0 });
  }
}
