/** What the agent has read so far, and the actions that can be put together from it. It never sees the database. */
import { cachedFor, memoised } from '../../core/memo.ts';
import { AIRLINE_TABLES, CABINS, type Airline } from './airline-tools.ts';
import { writeCall, type Call } from './calls.ts';
import { changesTo } from './generated-airline.ts';
import { STATUSES } from './generated-retail.ts';
import { REFUSAL } from './people.ts';
import { CANCEL_REASONS, RETAIL_TABLES, type Retail } from './retail-tools.ts';
import { TRANSFER } from './tools.ts';

export const PHRASES = {
  identify: 'Please tell me who you are.',
  details: 'Could you give me the details?',
  confirm: 'Shall I go ahead?',
  refuse: REFUSAL,
  goodbye: 'Is there anything else?',
};
export const statusPhrase = (status: string): string => `Your order is ${status}.`;

export interface Facts {
  email?: string;
  userId?: string;
  address?: Record<string, string>;
  user?: Retail['users'] | Airline['users'];
  order?: Retail['orders'];
  product?: Retail['products'];
  reservation?: Airline['reservations'];
}

const RECORDS = [
  ['user', RETAIL_TABLES.users],
  ['user', AIRLINE_TABLES.users],
  ['order', RETAIL_TABLES.orders],
  ['product', RETAIL_TABLES.products],
  ['reservation', AIRLINE_TABLES.reservations],
] as const;

const SPOKEN = {
  email: /[\w.]{1,64}@[\w.]{1,64}\w/,
  userId: /\b(?!gift_|credit_)[a-z]{1,30}_[a-z]{1,30}_\d{4}\b/,
};
const ADDRESS =
  /address is (?<address1>[^,]+), (?<address2>[^,]+), (?<city>[^,]+), (?<state>\w+), (?<country>\w+), (?<zip>\d+)/;

function recordIn(text: string): Facts | undefined {
  try {
    const record: unknown = JSON.parse(text);
    const [name] = RECORDS.find(([, schema]) => schema.safeParse(record).success) ?? [];
    return name ? { [name]: record } : {};
  } catch {
    return undefined;
  }
}

export const factsIn = memoised((text): Facts => {
  const said = Object.entries(SPOKEN).map(([name, pattern]) => [name, pattern.exec(text)?.[0]]);
  const all = [...said, ['address', ADDRESS.exec(text)?.groups]];
  return (/^[[{]/.test(text) && recordIn(text)) || Object.fromEntries(all.filter(([, value]) => value));
});

const written = ({ name, kwargs }: Call): string => writeCall(name, kwargs);

const lookUps = cachedFor((user: NonNullable<Facts['user']>): string[] =>
  Array.isArray(user.orders)
    ? user.orders.map((order_id) => writeCall('get_order_details', { order_id }))
    : (user as Airline['users']).reservations.map((reservation_id) =>
        writeCall('get_reservation_details', { reservation_id }),
      ),
);

function orderActions({ order_id, items }: Retail['orders'], methods: string[], { product, address }: Facts): string[] {
  const call = (name: string, kwargs: object): string => writeCall(name, { order_id, ...kwargs });
  const paid = (name: string, kwargs = {}): string[] =>
    methods.map((payment_method_id) => call(name, { ...kwargs, payment_method_id }));
  const swaps = items
    .filter(({ product_id }) => product_id === product?.product_id)
    .flatMap(({ item_id }) =>
      Object.keys(product!.variants).flatMap((other) =>
        other === item_id ? [] : { item_ids: [item_id], new_item_ids: [other] },
      ),
    );
  return [
    ...STATUSES.map(statusPhrase),
    ...items.map(({ product_id }) => writeCall('get_product_details', { product_id })),
    ...CANCEL_REASONS.map((reason) => call('cancel_pending_order', { reason })),
    ...paid('modify_pending_order_payment'),
    ...(address ? [call('modify_pending_order_address', address)] : []),
    ...items.flatMap(({ item_id }) => paid('return_delivered_order_items', { item_ids: [item_id] })),
    ...['modify_pending_order_items', 'exchange_delivered_order_items'].flatMap((name) =>
      swaps.flatMap((swap) => paid(name, swap)),
    ),
  ];
}

function reservationActions(reservation: Airline['reservations'], methods: string[]): string[] {
  const changes = methods.map((method) => changesTo(reservation, method));
  return [
    writeCall('cancel_reservation', { reservation_id: reservation.reservation_id }),
    ...changes.flatMap(({ bag, cabin }) => [bag, ...CABINS.map(cabin)]).map(written),
  ];
}

/** Right and wrong ones alike. Changes are listed for the order or reservation that was read last. */
export function listedActions(facts: Facts, findsByEmail: boolean): string[] {
  const { email, userId, user, order, reservation } = facts;
  const methods = Object.keys(user?.payment_methods ?? {});
  const actions = [
    ...Object.values(PHRASES),
    writeCall(TRANSFER, { summary: 'I cannot help.' }),
    ...(email && findsByEmail ? [writeCall('find_user_id_by_email', { email })] : []),
    ...(userId ? [writeCall('get_user_details', { user_id: userId })] : []),
    ...(user ? lookUps(user) : []),
    ...(order ? orderActions(order, methods, facts) : []),
    ...(reservation ? reservationActions(reservation, methods) : []),
  ];
  return [...new Set(actions)];
}
