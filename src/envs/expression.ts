/** Arithmetic that a model wrote, evaluated without running it as code. */
const MAX_LENGTH = 500;
const TOKEN = /\d+\.?\d*|\.\d+|\*\*|\/\/|sqrt|pi|\S/g;

/** NaN for what is no expression. A letter is a variable, and what stands side by side is multiplied. */
export function evaluate(text: string, valueOf: (letter: string) => number = () => NaN): number {
  if (text.length > MAX_LENGTH) return NaN;
  const tokens = (text.match(TOKEN) ?? []).reverse();
  const take = (...wanted: string[]): string | undefined =>
    wanted.includes(tokens.at(-1)!) ? tokens.pop() : undefined;

  function atom(): number {
    const token = tokens.pop() ?? '';
    if (token === 'sqrt') return Math.sqrt(atom());
    if (token === 'pi') return Math.PI;
    if (token !== '(') return /^[a-z]$/i.test(token) ? valueOf(token) : parseFloat(token);
    const inner = sum();
    return take(')') ? inner : NaN;
  }
  function signed(): number {
    const sign = take('+', '-');
    if (sign) return sign === '-' ? -signed() : signed();
    const base = atom();
    if (!take('**', '^')) return base;
    const exponent = signed();
    // NaN ** 0 is 1.
    return Number.isNaN(base) ? NaN : base ** exponent;
  }
  function product(): number {
    for (let value = signed(); ;) {
      if (take('/')) value /= signed();
      else if (take('//')) value = Math.floor(value / signed());
      else if (take('*') || /^[a-z(]/i.test(tokens.at(-1) ?? '')) value *= signed();
      else return value;
    }
  }
  function sum(): number {
    let value = product();
    for (let sign; (sign = take('+', '-'));) value += sign === '-' ? -product() : product();
    return value;
  }
  const value = sum();
  return tokens.length === 0 ? value : NaN;
}
