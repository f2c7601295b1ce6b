/** A shop of our own, in τ-bench's schema. */
import { range, sum } from '../../core/arrays.ts';
import type { Split } from '../../core/env.ts';
import { Random } from '../../core/random.ts';
import type { Ticket } from './domain.ts';
import { addressFor, digits, METHODS, people, pickCustomer, REFUSAL, spoken, ticketFor, type Wish } from './people.ts';
import { roundCents } from './python.ts';
import { CANCEL_REASONS, type Retail } from './retail-tools.ts';

export const PRODUCTS = 'kettle lamp backpack umbrella blender chair clock jacket'.split(' ');
export const COLOURS = ['red', 'blue', 'green', 'black'];
export const STATUSES = ['pending', 'processed', 'delivered'];

export const RETAIL_POLICY = `You serve one customer of an online shop. First find out who they are, by email or by name and zip code. Ask for the details, and read the order. Before you change anything, get a yes.
- A pending order can be cancelled, paid for in another way, sent elsewhere, or have an item swapped for another variant.
- Items of a delivered order can be returned, or exchanged for another variant. A refund goes to the original method or to a gift card.
- A processed order is on its way, and nothing about it can be changed.
Refuse all else, with the words: "${REFUSAL}" At the end, ask whether there is anything else.`;

type Tables = { [Table in keyof Retail]: Record<string, Retail[Table]> };

export function retailDatabase(): Tables {
  const random = new Random('retail');
  const tables: Tables = { users: {}, orders: {}, products: {} };
  for (const name of PRODUCTS) {
    const usual = random.between(20, 120);
    const soldOut = random.pick(COLOURS);
    const variants = COLOURS.map((color) => {
      const item_id = `${name}-${color}`;
      const price = usual + random.between(0, 999) / 100;
      return [item_id, { item_id, options: { color }, available: color !== soldOut, price: roundCents(price) }];
    });
    tables.products[name] = { name, product_id: name, variants: Object.fromEntries(variants) };
  }
  for (const { id: user_id, profile } of people(random)) {
    const methods = METHODS.map((source) => ({
      source,
      id: `${source}_${digits(random, 7)}`,
      ...(source === 'gift_card' && { balance: random.between(300, 600) }),
    }));
    const names = random.shuffled(PRODUCTS);
    const orders = range(3).map((i) => {
      const items = names.splice(0, random.between(1, 2)).map((name) => {
        const [item_id, { price, options }] = random.pick(Object.entries(tables.products[name].variants));
        return { name, product_id: name, item_id, price, options };
      });
      const order_id = `#W${digits(random, 6)}${i + 1}`;
      const amount = roundCents(sum(items.map(({ price }) => price)));
      const payment_history = [{ transaction_type: 'payment', amount, payment_method_id: random.pick(methods).id }];
      tables.orders[order_id] = {
        order_id,
        user_id,
        address: profile.address,
        items,
        status: random.pick(STATUSES),
        payment_history,
      };
      return order_id;
    });
    const payment_methods = Object.fromEntries(methods.map((method) => [method.id, method]));
    tables.users[user_id] = { ...profile, payment_methods, orders };
  }
  return tables;
}

/** The status that each needs. */
const NEEDS = {
  cancel: 'pending',
  return: 'delivered',
  exchange: 'delivered',
  modify: 'pending',
  payment: 'pending',
  address: 'pending',
};
const KINDS = [...Object.keys(NEEDS), 'status', 'refuse'];

/** A customer does not know the order's status, so the same words may call for a cancellation, a return or a refusal. */
function wishes({ products, users }: Tables, order: Retail['orders'], random: Random): Record<string, Wish> {
  const { order_id, user_id, status, payment_history } = order;
  const { name, item_id } = random.pick(order.items);
  const methods = Object.keys(users[user_id].payment_methods);
  const original = payment_history[0].payment_method_id;
  const any = random.pick(methods);
  const other = random.pick(methods.filter((id) => id !== original));
  const refund = random.pick(methods.filter((id) => id === original || id.startsWith('gift')));
  const [newId, { options }] = random.pick(
    Object.entries(products[name].variants).filter(([id, { available }]) => available && id !== item_id),
  );
  const reason = random.pick(CANCEL_REASONS);
  const address = addressFor(random);

  const wish = (opening: string, details: string, tool: string, kwargs: object): Wish => ({
    opening,
    details,
    change: { name: tool, kwargs: { order_id, ...kwargs } },
  });
  const unwanted = `I do not want to keep the ${name}.`;
  const swap = (tool: string): Wish =>
    wish(
      `I would like the ${name} in another color.`,
      `Make it ${options.color}, and settle the difference with my ${spoken(any)}.`,
      tool,
      {
        item_ids: [item_id],
        new_item_ids: [newId],
        payment_method_id: any,
      },
    );
  return {
    cancel: wish(unwanted, `The whole order was ${reason}.`, 'cancel_pending_order', { reason }),
    return: wish(unwanted, `Please refund it to my ${spoken(refund)}.`, 'return_delivered_order_items', {
      item_ids: [item_id],
      payment_method_id: refund,
    }),
    exchange: swap('exchange_delivered_order_items'),
    modify: swap('modify_pending_order_items'),
    payment: wish(
      `I want to pay for the ${name} in another way.`,
      `Please use my ${spoken(other)}.`,
      'modify_pending_order_payment',
      {
        payment_method_id: other,
      },
    ),
    address: wish(
      `I want the ${name} sent elsewhere.`,
      `The address is ${Object.values(address).join(', ')}.`,
      'modify_pending_order_address',
      address,
    ),
    status: {
      opening: `What is the status of my ${name}?`,
      details: '',
      outputs: [status],
    },
  };
}

export function retailTicket(tables: Tables, split: Split, seed: number): Ticket {
  const kind = KINDS[seed % KINDS.length];
  const random = new Random('retail', split, seed);
  const asked = kind === 'refuse' ? random.pick(Object.keys(NEEDS)) : kind;
  const needed = kind === 'refuse' ? 'processed' : NEEDS[kind as keyof typeof NEEDS];
  for (;;) {
    const [user_id, { email, orders }] = pickCustomer(tables.users, split, random);
    const order = tables.orders[random.pick(orders)];
    if (needed && order.status !== needed) continue;
    const lookUp = { name: 'get_order_details', kwargs: { order_id: order.order_id } };
    return ticketFor(kind, user_id, `My email is ${email}.`, lookUp, wishes(tables, order, random)[asked]);
  }
}
