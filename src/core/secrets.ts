/** Replaces a secret that a server has repeated: as it is, or as JSON or an address would spell it. */
export function hidingSecret(text: string, secret: string): string {
  if (!secret) return text;
  const escaped = JSON.stringify(secret).slice(1, -1);
  const spellings = [escaped.replaceAll('/', '\\/'), escaped, encodeURIComponent(secret), secret];
  return [...new Set(spellings)].reduce((hidden, spelling) => hidden.replaceAll(spelling, '[key]'), text);
}

/**
 * Keeps the query of an address, which may hold a token, out of everything that is stored or shown. A config holds the
 * address with its values hidden, and the whole address stays in this thread's memory until it is used to connect.
 */
const HIDDEN = '***';
const SHORTEST_SECRET = 4;

/** The newest comes first. */
let setAside: string[] = [];

function queryOf(address: string): string[] {
  const [, query = ''] = /^[^?#]*\?([^#]*)/.exec(address) ?? [];
  return query.split('&').filter(Boolean);
}

/** A part of a query with no name is all value. */
const valueOf = (part: string): string => part.replace(/^[^=]*=(?=[^=])/, '');

/** Nobody can tell which values are secret, so all are hidden. The fragment is never sent, and is dropped. */
export function withoutSecrets(address: string): string {
  const [start] = address.split(/[?#]/);
  const query = queryOf(address).map((part) => part.slice(0, -valueOf(part).length) + HIDDEN);
  return query.length > 0 ? `${start}?${query.join('&')}` : start;
}

const hasHiddenValues = (address: string): boolean => queryOf(address).some((part) => valueOf(part) === HIDDEN);

/** Returns the form to store, and remembers the whole address. */
export function setSecretsAside(address: string): string {
  if (queryOf(address).length > 0 && !hasHiddenValues(address)) {
    setAside = [address, ...setAside.filter((other) => other !== address)];
  }
  return withoutSecrets(address);
}

/** For another thread or process that has to connect. */
export const addressesSetAside = (): string[] => setAside;

/** The address that a stored one stands for, if it is known. Values go only to the address that they came with. */
export function wholeAddress(stored: string, given: readonly string[] = []): string | undefined {
  if (!hasHiddenValues(stored)) return stored;
  return [...given, ...setAside].find((address) => withoutSecrets(address) === stored && !hasHiddenValues(address));
}

/** For what a server says, which may repeat the address that it was called at. */
export function redacted(text: string, address: string): string {
  const values = queryOf(address).map(valueOf);
  const decoded = values.map((value) => new URLSearchParams(`value=${value}`).get('value')!);
  const secrets = [...values, ...decoded].filter(({ length }) => length >= SHORTEST_SECRET);
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text);
}
