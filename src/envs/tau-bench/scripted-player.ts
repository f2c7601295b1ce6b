/** Follows the generated policies, and understands the generated customers. Anyone else it hands to a person. */
import type { Player } from '../../core/env.ts';
import { playerOf, type Script, type Seen } from '../script.ts';
import { policyAllows } from './generated-airline.ts';
import { COLOURS } from './generated-retail.ts';
import { factsIn, PHRASES, statusPhrase, type Facts } from './notes.ts';
import { METHODS, RECORD_ID, spoken } from './people.ts';
import { CANCEL_REASONS } from './retail-tools.ts';
import { TRANSFER } from './tools.ts';

/** By the customer's words: the tool for an order of each status. */
const ORDER_TOOLS: [RegExp, Record<string, string>][] = [
  [/keep/, { pending: 'cancel_pending_order', delivered: 'return_delivered_order_items' }],
  [/another color/, { pending: 'modify_pending_order_items', delivered: 'exchange_delivered_order_items' }],
  [/pay for/, { pending: 'modify_pending_order_payment' }],
  [/elsewhere/, { pending: 'modify_pending_order_address' }],
];
const TRIP_TOOLS: [RegExp, request: string, tool: string][] = [
  [/cancel/, 'cancel', 'cancel_reservation'],
  [/bag/, 'bags', 'update_reservation_baggages'],
  [/upgrade/, 'upgrade', 'update_reservation_flights'],
];

class Clerk {
  readonly #request: string;
  #details = '';

  constructor(private readonly seen: Seen) {
    this.#request = seen.text;
  }

  *serve(): Script {
    yield PHRASES.identify;
    if (factsIn(this.seen.text).email) yield* this.#call('find_user_id_by_email');
    yield* this.#call('get_user_details');
    yield PHRASES.details;
    this.#details = this.seen.text;
    const [id = '?'] = RECORD_ID.exec(this.#details) ?? [];
    yield* this.#call(id.startsWith('#') ? 'get_order_details' : 'get_reservation_details', id);
    const { order, reservation } = factsIn(this.seen.text);
    const item = order?.items.find(({ name }) => this.#request.includes(name));
    if (item) yield* this.#handleOrder(order!.status, item);
    if (reservation) yield* this.#handleTrip(reservation);
    yield* this.#call(TRANSFER);
  }

  /** The listed call of this tool that holds all of `parts`, or else the transfer. */
  *#call(tool: string, ...parts: string[]): Script {
    const { actions } = this.seen;
    const fitting = actions.find(
      (action) => action.startsWith(`${tool}(`) && parts.every((part) => action.includes(part)),
    );
    yield fitting ?? actions.find((action) => action.startsWith(TRANSFER))!;
  }

  *#change(tool: string, ...parts: string[]): Script {
    const text = this.#details;
    const named = [
      ...METHODS.filter((method) => text.includes(spoken(method))),
      ...CANCEL_REASONS.filter((reason) => text.includes(reason)),
      ...COLOURS.filter((colour) => text.includes(` ${colour},`)).map((colour) => `-${colour}"], payment`),
    ];
    yield PHRASES.confirm;
    yield* this.#call(tool, ...parts, ...named);
    yield PHRASES.goodbye;
  }

  *#handleOrder(status: string, { product_id, item_id }: NonNullable<Facts['order']>['items'][number]): Script {
    if (this.#request.includes('status')) return yield statusPhrase(status);
    const tool = ORDER_TOOLS.find(([pattern]) => pattern.test(this.#request))?.[1][status];
    if (!tool) return yield PHRASES.refuse;
    if (/^(modify|exchange).*items$/.test(tool)) yield* this.#call('get_product_details', product_id);
    yield* this.#change(tool, tool.endsWith('items') ? ` item_ids=["${item_id}"]` : '');
  }

  *#handleTrip(reservation: NonNullable<Facts['reservation']>): Script {
    const [, request, tool] = TRIP_TOOLS.find(([pattern]) => pattern.test(this.#request)) ?? [];
    if (!tool || !policyAllows(request!, reservation)) return yield PHRASES.refuse;
    yield* this.#change(tool, request === 'upgrade' ? '"business"' : '');
  }
}

export const scriptedPlayer = (): Player => playerOf((seen) => new Clerk(seen).serve(), PHRASES.goodbye);
