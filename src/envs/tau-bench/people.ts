/** The customers of both generated databases. */
import { range } from '../../core/arrays.ts';
import type { Split } from '../../core/env.ts';
import type { Random } from '../../core/random.ts';
import type { Call } from './calls.ts';
import type { Ticket } from './domain.ts';

const FIRST_NAMES = 'Ada Ben Cleo Dev Eva Finn Gus Hana Ivo Jun Kai Lena'.split(' ');
const LAST_NAMES = 'Ash Birch Cedar Elm Fir Hazel Larch Maple Oak Pine'.split(' ');
const TOWNS = ['Austin TX 787', 'Denver CO 802', 'Boston MA 021', 'Tampa FL 336'];
const HELD_OUT_ONE_IN = 4;

export const METHODS = ['credit_card', 'gift_card', 'paypal'];
/** Of an order or a generated reservation, with its last digit apart. */
export const RECORD_ID = /(?:#W|\bR)\d{6}(\d)/;
export const REFUSAL = 'I am sorry, but our policy does not allow that.';

export const digits = (random: Random, count: number): string =>
  range(count)
    .map(() => random.between(0, 9))
    .join('');

export function addressFor(random: Random) {
  const [city, state, zip] = random.pick(TOWNS).split(' ');
  return {
    address1: `${random.between(1, 999)} ${random.pick(LAST_NAMES)} Street`,
    address2: `Suite ${random.between(1, 99)}`,
    city,
    state,
    country: 'USA',
    zip: zip + digits(random, 2),
  };
}

export function people(random: Random) {
  const names = FIRST_NAMES.flatMap((first_name) => LAST_NAMES.map((last_name) => ({ first_name, last_name })));
  return random.shuffled(names).map((name) => {
    const handle = `${name.first_name}_${name.last_name}`.toLowerCase();
    const profile = { name, address: addressFor(random), email: `${handle.replace('_', '.')}@example.com` };
    return { id: `${handle}_${digits(random, 4)}`, profile };
  });
}

/** No held-out customer has called before. */
export function pickCustomer<User>(users: Record<string, User>, split: Split, random: Random): [string, User] {
  return random.pick(Object.entries(users).filter((_, i) => (i % HELD_OUT_ONE_IN === 0) === (split === 'heldOut')));
}

export const spoken = (methodId: string): string => methodId.replace(/_\d+$/, '').replace('_', ' ');

export interface Wish {
  opening: string;
  details: string;
  /** Absent where nothing is to be changed. */
  change?: Call;
  outputs?: string[];
}

export function ticketFor(kind: string, user_id: string, identity: string, lookUp: Call, wish: Wish): Ticket {
  const { opening, change, outputs = [] } = wish;
  const details = `It is ${Object.values(lookUp.kwargs)}. ${wish.details}`.trim();
  const refused = kind === 'refuse';
  return {
    kind,
    user_id,
    instruction: `You say: "${opening}" If asked who you are: "${identity}" If asked for more: "${details}" Accept a refusal.`,
    actions: change && !refused ? [lookUp, change] : [lookUp],
    outputs: refused ? ['not allow'] : outputs,
    lines: { opening, identity, details },
  };
}
