/** Numbers that are printed with as many digits as the arithmetic around them needs to be true. */

const FEWEST_DIGITS = 3;
/** A number that is exact in this many digits is never rounded. */
const SHORT_DIGITS = 6;
const MOST_DIGITS = 17;
/** A result this small beside its operands is floating-point noise. */
const NOISE = 1e-10;

const roundedTo = (value: number, digits: number): number => Number(value.toPrecision(digits));

export class Figure {
  #digits: number;
  /** The value, less any noise. */
  readonly #clean: number;
  readonly #largestOperand: number;

  /** `byHand` is what a reader would do with the printed operands. Without them, the number is a given. */
  constructor(
    readonly value: number,
    private readonly operands: readonly Figure[] = [],
    private readonly byHand?: (operands: number[]) => number,
  ) {
    this.#largestOperand = operands.reduce((most, operand) => Math.max(most, Math.abs(operand.value)), 0);
    this.#clean = Math.abs(value) < NOISE * Math.min(1, this.#largestOperand) ? 0 : value;
    const isShort = roundedTo(value, SHORT_DIGITS) === roundedTo(value, 14);
    const wholeDigits = Math.abs(value).toFixed(0).length;
    this.#digits = Math.min(MOST_DIGITS, Math.max(isShort ? SHORT_DIGITS : FEWEST_DIGITS, wholeDigits));
  }

  /** Lengthens the figures behind this one, until each result is what its printed operands give. */
  settle(): void {
    const all = new Set<Figure>([this]);
    for (const figure of all) for (const operand of figure.operands) all.add(operand);
    const results = [...all].filter(({ byHand }) => byHand);
    while (results.some((result) => !result.#isTrue() && result.#lengthenOperands()));
  }

  toString(): string {
    return String(this.#printed).replaceAll('-', '−');
  }

  /** As it stands after a sign. */
  get operand(): string {
    return this.#printed < 0 ? `(${this})` : String(this);
  }

  get #printed(): number {
    return roundedTo(this.#clean, this.#digits);
  }

  #isTrue(): boolean {
    const printed = this.#printed;
    const found = this.byHand!(this.operands.map((operand) => operand.#printed));
    if (printed === 0) return Math.abs(found) <= 0.5 * 10 ** -FEWEST_DIGITS * Math.min(1, this.#largestOperand);
    // Trailing zeros are not printed, so they need not be met.
    const [mantissa, exponent] = Math.abs(printed).toExponential().split('e');
    const digits = Math.max(FEWEST_DIGITS, mantissa.replace('.', '').length);
    return Math.abs(found - printed) <= 0.5001 * 10 ** (Number(exponent) + 1 - digits);
  }

  /** The shortest of the rounded ones. Returns whether there was any. */
  #lengthenOperands(): boolean {
    const rounded = [...new Set(this.operands)].filter((one) => one.#printed !== one.#clean);
    const fewest = rounded.reduce((least, one) => Math.min(least, one.#digits), MOST_DIGITS);
    if (fewest === MOST_DIGITS) return false;
    for (const one of rounded) if (one.#digits === fewest) one.#digits++;
    return true;
  }
}

export const given = (value: number): Figure => new Figure(value);

/** The result of `formula`, which is also what a reader does by hand. */
export function worked(operands: readonly Figure[], formula: (operands: number[]) => number): Figure {
  return new Figure(formula(operands.map(({ value }) => value)), operands, formula);
}

/** Equal values share a figure, so that they are printed alike. `own` stands for its value. */
export function givenList(values: readonly number[], own?: Figure): Figure[] {
  const figures = new Map(own && [[own.value, own]]);
  return values.map((value) => figures.get(value) ?? figures.set(value, given(value)).get(value)!);
}
