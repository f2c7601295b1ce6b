/** Units of measure, and the words for large numbers. */
import Fraction from 'fraction.js';
import { anyOf } from './lexicon.ts';

export interface Unit {
  /** Each base dimension with its power, in a fixed order. Units convert only within one. */
  dimension: string;
  size: Fraction;
}

/** By dimension: the names of each unit, and its size. */
const UNITS: Record<string, Record<string, string>> = {
  length: {
    'mm millimet(?:er|re)s?': '0.001',
    'cm centimet(?:er|re)s?': '0.01',
    'm met(?:er|re)s?': '1',
    'km kilomet(?:er|re)s?': '1000',
    'inch(?:es)? in(?=\\.?$|\\^)': '0.0254',
    'ft foot feet': '0.3048',
    'yds? yards?': '0.9144',
    'mi miles?': '1609.344',
  },
  'length^3': {
    'ml millilit(?:er|re)s? cc': '0.000001',
    'l L lit(?:er|re)s?': '0.001',
    'gal gallons?': '0.003785411784',
  },
  'length time^-1': { mph: '0.44704', 'kph kmh': '5/18' },
  mass: {
    'mg milligrams?': '0.001',
    'g grams?': '1',
    'kgs? kilo(?:gram)?s?': '1000',
    'oz ounces?': '28.349523125',
    // The word does not say which pound it is.
    'lbs? pounds? £ gbp': '453.59237',
  },
  time: {
    'ms milliseconds?': '0.001',
    's sec(?:ond)?s?': '1',
    'min(?:ute)?s?': '60',
    'h hrs? hours?': '3600',
    'days?': '86400',
    'weeks?': '604800',
  },
  force: { 'N newtons?': '1', kN: '1000' },
  energy: { 'J joules?': '1', 'kJ kilojoules?': '1000', kWh: '3600000' },
  power: { 'W watts?': '1', 'kW kilowatts?': '1000' },
  voltage: { 'V volts?': '1' },
  current: { 'A amp(?:ere)?s?': '1' },
  resistance: { 'Ω ohms?': '1' },
  kelvin: { 'kelvins?': '1' },
  calendar: { 'months?': '1', 'yrs? years?': '12' },
  dollar: { '\\$ usd dollars?': '1', '¢ cents?': '0.01' },
  euro: { '€ eur euros?': '1' },
  yen: { '¥ yen yuan': '1' },
  rupee: { '₹ rupees?': '1' },
  degree: { '° deg degrees?': '1' },
  radian: { 'rad radians?': '1' },
  celsius: { '°_?c (?:degrees?_)?celsius': '1' },
  fahrenheit: { '°_?f (?:degrees?_)?fahrenheit': '1' },
  percent: { '% per_?cent': '1' },
  morning: { 'a\\.?m\\.?': '1' },
  afternoon: { 'p\\.?m\\.?': '1' },
};

const NAMED = Object.entries(UNITS).flatMap(([dimension, units]) =>
  Object.entries(units).flatMap(([names, size]) =>
    names.split(' ').map((name) => ({
      // Letter case tells metres from millions, and milli from mega.
      pattern: new RegExp(
        String.raw`${name.replaceAll('_', ' ')}(?![a-zA-Z&'’])`,
        /^m?[a-z]$/i.test(name) && name !== 'ml' ? 'y' : 'iy',
      ),
      dimension,
      size: new Fraction(size),
    })),
  ),
);

const POWER_BEFORE = / ?(?:(?<two>square|sq\.?)|cubic) /iy;
const POWER_AFTER = / ?\^ ?(?:\{ ?(?<braced>-?\d) ?\}|(?<bare>-?\d))| (?<two>squared)| cubed/iy;
const PER = / ?\/ ?| (?:per|an?) /iy;
const TIMES = / ?\*/y;
const MONEY = /^(dollar|euro|yen|rupee)/;

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

interface Factor extends Unit {
  power: number;
  end: number;
}

function factorAt(text: string, from: number): Factor | undefined {
  const before = matchAt(POWER_BEFORE, text, from);
  const at = from + (before?.[0].length ?? Number(text[from] === ' '));
  const [found] = NAMED.flatMap(({ pattern, ...unit }) => {
    const name = matchAt(pattern, text, at);
    return name ? { ...unit, end: at + name[0].length } : [];
  }).sort((a, b) => b.end - a.end);
  if (!found) return;
  const after = matchAt(POWER_AFTER, text, found.end);
  const { braced, bare = braced, two } = (after ?? before)?.groups ?? {};
  return {
    ...found,
    power: after || before ? Number(bare ?? (two ? 2 : 3)) : 1,
    end: found.end + (after?.[0].length ?? 0),
  };
}

function product(factors: readonly Factor[]): Unit {
  const powers = new Map<string, number>();
  for (const { dimension, power } of factors) {
    for (const [base, own = 1] of dimension.split(' ').map((part) => part.split('^'))) {
      powers.set(base, (powers.get(base) ?? 0) + power * Number(own));
    }
  }
  return {
    dimension: [...powers]
      .map(([base, power]) => (power === 1 ? base : `${base}^${power}`))
      .sort()
      .join(' '),
    size: factors.reduce((whole, { size, power }) => whole.mul(size.pow(power)), new Fraction(1)),
  };
}

/** The unit that is written at this place, such as "cm^2" or "miles per hour", and where it ends. */
export function unitAt(text: string, from: number): { unit: Unit; end: number } | undefined {
  const first = factorAt(text, from);
  if (!first) return;
  const per = matchAt(PER, text, first.end);
  const second = per && factorAt(text, first.end + per[0].length);
  if (!second) {
    // The same as a product, as in "m s^-1".
    const inverse = factorAt(text, first.end + (matchAt(TIMES, text, first.end)?.[0].length ?? 0));
    const factors = inverse && inverse.power < 0 ? [first, inverse] : [first];
    return { unit: product(factors), end: factors.at(-1)!.end };
  }
  // A price is the same sum of money, whether or not it says what it is for.
  const factors = MONEY.test(first.dimension) ? [first] : [first, { ...second, power: -second.power }];
  return { unit: product(factors), end: second.end };
}

/** What a value in one unit may be multiplied by, to be in the other. A unit counts only where both name one. */
export function conversions(from?: Unit, to?: Unit): Fraction[] {
  const same = new Fraction(1);
  if (!from || !to) {
    const isPercent = (from ?? to)?.dimension === 'percent';
    return isPercent ? [same, from ? new Fraction(1, 100) : new Fraction(100)] : [same];
  }
  if (from.dimension === to.dimension) return [from.size.div(to.size)];
  return /^(celsius degree|degree fahrenheit)$/.test([from.dimension, to.dimension].sort().join(' ')) ? [same] : [];
}

/** The words that multiply the number before them. */
export const SCALES: [pattern: string, size: number][] = [
  [anyOf('dozens?'), 12],
  [anyOf('hundreds? hundert', '百(?!万)'), 100],
  [anyOf('thousands? tausend mil mille mila тыс\\p{L}* हज़?ार', '千(?!万|米|克) 천'), 1e3],
  ['(?:万|萬|만)', 1e4],
  [anyOf('lakhs? लाख'), 1e5],
  [anyOf('million(?:s|en)? mill[oó]n(?:es)? milh(?:ão|ões) milion[ei]? mio mln млн миллион\\p{L}*', '百万'), 1e6],
  [anyOf('crores? करोड़', '千万'), 1e7],
  ['(?:亿|億|억)', 1e8],
  [anyOf('billions? bn milliard(?:s|en?)? млрд миллиард\\p{L}*'), 1e9],
  [anyOf('trillions?'), 1e12],
];
