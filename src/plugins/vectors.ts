/**
 * The vectors of a plugin's loss, with reverse-mode differentiation. Ties and bounds follow PyTorch. A fault is thrown
 * by the operation that meets it, so that its stack holds the plugin's line.
 */
import { sum } from '../core/arrays.ts';

export type Operand = Vector | readonly number[] | number;

interface Tape {
  /** In the order of the forward pass. */
  backwardSteps: (() => void)[];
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

export class Vector {
  readonly #data: readonly number[];
  /** Absent in a constant. */
  readonly #gradient?: number[];

  constructor(data: readonly number[], hasGradient = false) {
    this.#data = data;
    if (hasGradient) this.#gradient = data.map(() => 0);
  }

  get length(): number {
    return this.#data.length;
  }

  get values(): number[] {
    this.#noteCut('`values` gives plain numbers, which have none');
    return [...this.#data];
  }

  add(other: Operand): Vector {
    return this.#combine('add', other, (x, y) => [x + y, 1, 1]);
  }

  sub(other: Operand): Vector {
    return this.#combine('sub', other, (x, y) => [x - y, 1, -1]);
  }

  mul(other: Operand): Vector {
    return this.#combine('mul', other, (x, y) => [x * y, y, x]);
  }

  div(other: Operand): Vector {
    return this.#combine('div', other, (x, y) => [x / y, 1 / y, -x / y / y]);
  }

  min(other: Operand): Vector {
    return this.#combine('min', other, (x, y) => [Math.min(x, y), shareOfMinimum(x, y), shareOfMinimum(y, x)]);
  }

  max(other: Operand): Vector {
    return this.#combine('max', other, (x, y) => [Math.max(x, y), shareOfMinimum(y, x), shareOfMinimum(x, y)]);
  }

  /** A value that lies on a bound keeps its whole gradient. */
  clip(low: Operand, high: Operand): Vector {
    const raised = this.#combine('clip', low, (x, y) => (x >= y ? [x, 1, 0] : [y, 0, 1]));
    return raised.#combine('clip', high, (x, y) => (x <= y ? [x, 1, 0] : [y, 0, 1]));
  }

  neg(): Vector {
    return this.mul(-1);
  }

  exp(): Vector {
    return this.#combine('exp', 0, (x) => [Math.exp(x), Math.exp(x), 0], false);
  }

  log(): Vector {
    return this.#combine('log', 0, (x) => [Math.log(x), 1 / x, 0], false);
  }

  sum(): Vector {
    const total = sum(this.#data);
    if (Number.isNaN(total)) throw tape?.firstInfinity ?? new Error('sum gave NaN. Bound its terms with clip.');
    return Vector.#result([total], [this], ([upstream]) => {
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
    return Vector.#result(data, parts, (upstream) =>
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
    for (const step of recorded.backwardSteps.reverse()) step();
    const gradients = leaves.map((leaf) => leaf.#gradient!);
    if (gradients.every((gradient) => gradient.every(Number.isFinite))) return { value, gradients };
    throw recorded.firstInfinity ?? new Error('The gradient is not finite. Look for a division by a tiny number.');
  }

  /** A single number goes with every entry of the other operand. `rule` gives a value and its two derivatives. */
  #combine(
    operation: string,
    operand: unknown,
    rule: (x: number, y: number) => [number, number, number],
    isBinary = true,
  ): Vector {
    const other = asVector(operation, operand);
    const [xStride, yStride] = [this, other].map(({ length }) => Number(length !== 1));
    if (xStride && yStride && this.length !== other.length) {
      throw new Error(
        `${operation} got ${this.length} and ${other.length} numbers. Give it equally many, or a single one.`,
      );
    }
    const terms = (xStride ? this : other).#data.map((_, i) => {
      const x = this.#data[i * xStride];
      const y = other.#data[i * yStride];
      const term = rule(x, y);
      if (Number.isFinite(term[0])) return term;
      const text = `${operation} gave ${term[0]} for ${isBinary ? `${x} and ${y}` : x}. Bound the numbers first, with clip or max.`;
      if (Number.isNaN(term[0])) throw new Error(text);
      if (tape) tape.firstInfinity ??= new Error(text);
      return term;
    });
    const data = terms.map(([value]) => value);
    return Vector.#result(data, [this, other], (upstream) =>
      terms.forEach(([, dx, dy], i) => {
        // Or an infinity that was clipped would turn a gradient of 0 into NaN.
        if (upstream[i] === 0) return;
        if (this.#gradient) this.#gradient[i * xStride] += upstream[i] * dx;
        if (other.#gradient) other.#gradient[i * yStride] += upstream[i] * dy;
      }),
    );
  }

  static #result(data: number[], inputs: readonly Vector[], backward: (upstream: number[]) => void): Vector {
    const hasGradient = inputs.some((input) => input.#gradient);
    const result = new Vector(data, hasGradient);
    if (hasGradient) tape?.backwardSteps.push(() => backward(result.#gradient!));
    return result;
  }

  #noteCut(cause: string): void {
    if (!tape || !this.#gradient) return;
    tape.firstCut ??= new Error(`The loss has no gradient: ${cause}. Compute it from \`logprobs\`, by their methods.`);
  }
}

export const stack = (items: readonly (Vector | number)[]): Vector => Vector.stack(items);
