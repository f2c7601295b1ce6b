/**
 * The vectors of a plugin's loss, with reverse-mode differentiation. Ties and bounds follow PyTorch. A fault is thrown
 * by the operation that meets it, so that its stack holds the plugin's line.
 */
import { sum } from '../core/arrays.ts';

export type Operand = Vector | readonly number[] | number;

interface Tape {
  /** In the order of the forward pass. */
  backwardSteps: { backward(upstream: number[]): void; upstream: number[] }[];
  /** These two are faults only if the result shows it. An infinity may yet be clipped. */
  firstInfinity?: Error;
  firstCut?: Error;
}

let tape: Tape | undefined;

function described(value: unknown): string {
  if (value instanceof Vector) return `a vector of ${value.length}`;
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value === 'string') return 'text';
  return typeof value === 'object' && value ? 'an object' : String(value);
}

const isNumber = (value: unknown): value is number => typeof value === 'number' && !Number.isNaN(value);

function asVector(operation: string, operand: unknown): Vector {
  if (operand instanceof Vector) return operand;
  if (isNumber(operand)) return new Vector([operand]);
  const list: unknown[] = Array.isArray(operand) || ArrayBuffer.isView(operand) ? Array.from(operand as []) : [operand];
  if (list.every(isNumber)) return new Vector(list);
  const odd = list.find((value) => !isNumber(value));
  const remedy =
    odd instanceof Vector
      ? 'Join vectors with stack.'
      : Number.isNaN(odd)
        ? 'Look for a division by 0, or a missing value.'
        : 'Give it a vector, a list of numbers or a number.';
  throw new Error(`${operation} got ${Array.isArray(operand) ? 'a list with ' : ''}${described(odd)}. ${remedy}`);
}

const shareOfMinimum = (x: number, y: number): number => (x < y ? 1 : x === y ? 0.5 : 0);

type Binary = (x: number, y: number) => number;

/** An operation on two numbers, and its derivative by each. One without `dy` has a single operand. */
interface Rule {
  name: string;
  value: Binary;
  dx: Binary;
  dy?: Binary;
}

const ADD: Rule = { name: 'add', value: (x, y) => x + y, dx: () => 1, dy: () => 1 };
const SUB: Rule = { name: 'sub', value: (x, y) => x - y, dx: () => 1, dy: () => -1 };
const MUL: Rule = { name: 'mul', value: (x, y) => x * y, dx: (_, y) => y, dy: (x) => x };
const DIV: Rule = { name: 'div', value: (x, y) => x / y, dx: (_, y) => 1 / y, dy: (x, y) => -x / y / y };
const MIN: Rule = { name: 'min', value: Math.min, dx: shareOfMinimum, dy: (x, y) => shareOfMinimum(y, x) };
const MAX: Rule = { name: 'max', value: Math.max, dx: MIN.dy!, dy: MIN.dx };
const RAISE: Rule = { name: 'clip', value: Math.max, dx: (x, y) => (x >= y ? 1 : 0), dy: (x, y) => (x < y ? 1 : 0) };
const LOWER: Rule = { name: 'clip', value: Math.min, dx: (x, y) => (x <= y ? 1 : 0), dy: (x, y) => (x > y ? 1 : 0) };
const EXP: Rule = { name: 'exp', value: (x) => Math.exp(x), dx: (x) => Math.exp(x) };
const LOG: Rule = { name: 'log', value: (x) => Math.log(x), dx: (x) => 1 / x };

function noteNotFinite({ name, dy }: Rule, value: number, x: number, y: number): void {
  const text = `${name} gave ${value} for ${dy ? `${x} and ${y}` : x}. Bound the numbers first, with clip or max.`;
  if (Number.isNaN(value)) throw new Error(text);
  if (tape) tape.firstInfinity ??= new Error(text);
}

export class Vector {
  readonly #data: readonly number[];
  /** Absent in a constant. */
  readonly #gradient?: number[];

  constructor(data: readonly number[], hasGradient = false) {
    this.#data = data;
    if (hasGradient) this.#gradient = data.slice().fill(0);
  }

  get length(): number {
    return this.#data.length;
  }

  get values(): number[] {
    this.#noteCut('`values` gives plain numbers, which have none');
    return [...this.#data];
  }

  add(other: Operand): Vector {
    return this.#combine(ADD, other);
  }

  sub(other: Operand): Vector {
    return this.#combine(SUB, other);
  }

  mul(other: Operand): Vector {
    return this.#combine(MUL, other);
  }

  div(other: Operand): Vector {
    return this.#combine(DIV, other);
  }

  min(other: Operand): Vector {
    return this.#combine(MIN, other);
  }

  max(other: Operand): Vector {
    return this.#combine(MAX, other);
  }

  /** A value that lies on a bound keeps its whole gradient. */
  clip(low: Operand, high: Operand): Vector {
    return this.#combine(RAISE, low).#combine(LOWER, high);
  }

  neg(): Vector {
    return this.mul(-1);
  }

  exp(): Vector {
    return this.#combine(EXP, 0);
  }

  log(): Vector {
    return this.#combine(LOG, 0);
  }

  sum(): Vector {
    const total = sum(this.#data);
    if (Number.isNaN(total)) throw tape?.firstInfinity ?? new Error('sum gave NaN. Bound its terms with clip.');
    return Vector.#result([total], Boolean(this.#gradient), ([upstream]) => {
      for (let i = 0; i < this.length; i++) this.#gradient![i] += upstream;
    });
  }

  mean(): Vector {
    if (this.length === 0) throw new Error('mean got no numbers. Return 0 where there is nothing to learn from.');
    return this.sum().div(this.length);
  }

  detach(): Vector {
    this.#noteCut('`detach` removes it');
    return new Vector(this.#data);
  }

  toJSON(): readonly number[] {
    return this.#data;
  }

  /** JavaScript's own arithmetic would silently drop the gradient. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return `[${this.#data.join(', ')}]`;
    throw new Error(
      'A vector was used as a plain number. Use its methods, such as a.mul(b) for a * b, or read a.values where no gradient is needed.',
    );
  }

  static stack(items: readonly (Vector | number)[]): Vector {
    if (!Array.isArray(items)) throw new Error(`stack got ${described(items)}. Give it a list.`);
    const parts = items.map((item) => asVector('stack', item));
    const odd = parts.findIndex(({ length }) => length !== 1);
    if (odd >= 0) {
      throw new Error(
        `stack joins single numbers, and item ${odd + 1} has ${parts[odd].length}. Take its sum() or mean() first.`,
      );
    }
    const data = parts.map((part) => part.#data[0]);
    const hasGradient = parts.some((part) => part.#gradient);
    return Vector.#result(data, hasGradient, (upstream) =>
      parts.forEach((part, i) => part.#gradient && (part.#gradient[0] += upstream[i])),
    );
  }

  /** `compute` gets a vector for each input, and must return one number. */
  static differentiate(
    inputs: readonly (readonly number[])[],
    compute: (vectors: Vector[]) => unknown,
  ): { value: number; gradients: number[][] } {
    const recorded: Tape = { backwardSteps: [] };
    const leaves = inputs.map((input) => new Vector(input, true));
    let result: unknown;
    tape = recorded;
    try {
      result = compute(leaves);
    } finally {
      tape = undefined;
    }
    const root = typeof result === 'number' ? new Vector([result]) : result;
    if (!(root instanceof Vector) || root.length !== 1) {
      throw new Error(`loss returned ${described(result)}. Return one number, such as stack(losses).mean().`);
    }
    const [value] = root.#data;
    if (!Number.isFinite(value)) {
      throw (
        recorded.firstInfinity ?? new Error(`loss returned ${value}. Look for a division by 0, or a missing value.`)
      );
    }
    // A constant 0 says that this minibatch has nothing to teach.
    if (!root.#gradient && value !== 0) {
      throw recorded.firstCut ?? new Error('The loss has no gradient. Compute it from the actions’ `logprobs`.');
    }
    root.#gradient?.fill(1);
    for (const { backward, upstream } of recorded.backwardSteps.reverse()) backward(upstream);
    const gradients = leaves.map((leaf) => leaf.#gradient!);
    if (gradients.every((gradient) => gradient.every(Number.isFinite))) return { value, gradients };
    throw recorded.firstInfinity ?? new Error('The gradient is not finite. Look for a division by a tiny number.');
  }

  /** A single number goes with every entry of the other operand. It runs for every token, hence the plain loops. */
  #combine(rule: Rule, operand: unknown): Vector {
    const other = asVector(rule.name, operand);
    const xs = this.#data;
    const ys = other.#data;
    const xStride = xs.length === 1 ? 0 : 1;
    const yStride = ys.length === 1 ? 0 : 1;
    if (xStride && yStride && xs.length !== ys.length) {
      throw new Error(`${rule.name} got ${xs.length} and ${ys.length} numbers. Give it equally many, or a single one.`);
    }
    const data = (xStride ? xs : ys).slice();
    for (let i = 0; i < data.length; i++) {
      data[i] = rule.value(xs[i * xStride], ys[i * yStride]);
      if (!Number.isFinite(data[i])) noteNotFinite(rule, data[i], xs[i * xStride], ys[i * yStride]);
    }
    const dxs = this.#gradient;
    const dys = other.#gradient;
    return Vector.#result(data, Boolean(dxs ?? dys), (upstream) => {
      for (let i = 0; i < upstream.length; i++) {
        // Or an infinity that was clipped would turn a gradient of 0 into NaN.
        if (upstream[i] === 0) continue;
        if (dxs) dxs[i * xStride] += upstream[i] * rule.dx(xs[i * xStride], ys[i * yStride]);
        if (dys) dys[i * yStride] += upstream[i] * rule.dy!(xs[i * xStride], ys[i * yStride]);
      }
    });
  }

  static #result(data: number[], hasGradient: boolean, backward: (upstream: number[]) => void): Vector {
    const result = new Vector(data, hasGradient);
    if (hasGradient) tape?.backwardSteps.push({ backward, upstream: result.#gradient! });
    return result;
  }

  #noteCut(cause: string): void {
    if (!tape || !this.#gradient) return;
    tape.firstCut ??= new Error(`The loss has no gradient: ${cause}. Compute it from \`logprobs\`, by their methods.`);
  }
}

export const stack = (items: readonly (Vector | number)[]): Vector => Vector.stack(items);
