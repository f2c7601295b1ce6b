import { z } from 'zod';
import { sum } from '../../core/arrays.ts';
import { roundCents } from './python.ts';
import type { Records } from './records.ts';
import { COMMON_TOOLS, refuse, text, toolsOn, type Tools } from './tools.ts';

const ADDRESS = { address1: text, address2: text, city: text, state: text, country: text, zip: text };
const options = z.record(text, text);

/** What the tools rely on. A record may hold more. */
export const RETAIL_TABLES = {
  users: z.looseObject({
    name: z.looseObject({ first_name: text, last_name: text }),
    address: z.looseObject({ zip: text }),
    email: text,
    payment_methods: z.record(text, z.looseObject({ source: text, balance: z.number().optional() })),
    orders: z.array(text),
  }),
  orders: z.looseObject({
    order_id: text,
    user_id: text,
    status: text,
    items: z.array(z.looseObject({ name: text, product_id: text, item_id: text, price: z.number(), options })),
    payment_history: z
      .array(z.looseObject({ transaction_type: text, amount: z.number(), payment_method_id: text }))
      .min(1),
  }),
  products: z.looseObject({
    name: text,
    product_id: text,
    variants: z.record(text, z.looseObject({ options, available: z.boolean(), price: z.number() })),
  }),
};
export type Retail = { [Table in keyof typeof RETAIL_TABLES]: z.infer<(typeof RETAIL_TABLES)[Table]> };
type Shop = Records<Retail>;
type Order = Readonly<Retail['orders']>;

export const CANCEL_REASONS = ['no longer needed', 'ordered by mistake'];

const tool = toolsOn<Shop>();
const SWAP = { order_id: text, item_ids: z.array(text), new_item_ids: z.array(text), payment_method_id: text };

function orderThatIs(shop: Shop, id: string, status: string, verb: string): Order {
  const order = shop.get('orders', id) ?? refuse('order not found');
  return order.status === status ? order : refuse(`non-${status} order cannot be ${verb}`);
}

/** What it can pay. Only a gift card has a limit. */
function fundsOf(shop: Shop, { user_id }: Order, id: string): number {
  const methods = shop.get('users', user_id)?.payment_methods ?? {};
  if (!Object.hasOwn(methods, id)) refuse('payment method not found');
  return methods[id].source === 'gift_card' ? (methods[id].balance ?? 0) : Infinity;
}

function credit(shop: Shop, { user_id }: Order, id: string, amount: number): void {
  if (shop.get('users', user_id)?.payment_methods[id]?.source !== 'gift_card') return;
  const card = shop.edit('users', user_id).payment_methods[id];
  card.balance = roundCents((card.balance ?? 0) + amount);
}

/** The first that is asked for more often than the order holds it. */
function missingItem({ items }: Order, ids: readonly string[]): string | undefined {
  return ids.find(
    (id) => ids.filter((other) => other === id).length > items.filter(({ item_id }) => item_id === id).length,
  );
}

function priceDifference(shop: Shop, order: Order, oldIds: readonly string[], newIds: readonly string[]): number {
  const missing = missingItem(order, oldIds);
  if (missing !== undefined) refuse(`${missing} not found`);
  if (oldIds.length !== newIds.length) refuse('the number of items to be exchanged should match');
  return sum(
    oldIds.map((id, i) => {
      const item = order.items.find(({ item_id }) => item_id === id)!;
      const variant = shop.get('products', item.product_id)?.variants[newIds[i]];
      return variant?.available ? variant.price - item.price : refuse(`new item ${newIds[i]} not found or available`);
    }),
  );
}

function findUser(shop: Shop, fits: (user: Retail['users']) => boolean): string {
  return shop.all('users').find(([, user]) => fits(user))?.[0] ?? refuse('user not found');
}

const isAlike = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

const addressIn = ({ address1, address2, city, state, country, zip }: Record<keyof typeof ADDRESS, string>) => ({
  address1,
  address2,
  city,
  state,
  country,
  zip,
});

export const RETAIL_TOOLS: Tools = {
  find_user_id_by_email: tool('Gives the id of the customer with this address.', { email: text }, (shop, { email }) =>
    findUser(shop, (user) => isAlike(user.email, email)),
  ),
  find_user_id_by_name_zip: tool(
    'Gives the id of the customer with this name and zip code.',
    { first_name: text, last_name: text, zip: text },
    (shop, { first_name, last_name, zip }) =>
      findUser(
        shop,
        ({ name, address }) =>
          isAlike(name.first_name, first_name) && isAlike(name.last_name, last_name) && address.zip === zip,
      ),
  ),
  get_user_details: tool(
    'Shows a customer’s payment methods and orders.',
    { user_id: text },
    (shop, { user_id }) => shop.get('users', user_id) ?? refuse('user not found'),
  ),
  get_order_details: tool(
    'Shows an order. Its id starts with #.',
    { order_id: text },
    (shop, { order_id }) => shop.get('orders', order_id) ?? refuse('order not found'),
  ),
  get_product_details: tool(
    'Shows a product’s variants, each with its item id.',
    { product_id: text },
    (shop, { product_id }) => shop.get('products', product_id) ?? refuse('product not found'),
  ),
  list_all_product_types: tool('Lists the products and their ids.', {}, (shop) =>
    Object.fromEntries(
      shop
        .all('products')
        .map(([, { name, product_id }]) => [name, product_id])
        .sort(([a], [b]) => (a < b ? -1 : 1)),
    ),
  ),
  cancel_pending_order: tool(
    `Cancels and refunds an order. The reason is "${CANCEL_REASONS.join('" or "')}".`,
    { order_id: text, reason: text },
    (shop, { order_id, reason }) => {
      const { payment_history } = orderThatIs(shop, order_id, 'pending', 'cancelled');
      if (!CANCEL_REASONS.includes(reason)) refuse('invalid reason');
      const order = Object.assign(shop.edit('orders', order_id), { status: 'cancelled', cancel_reason: reason });
      for (const { amount, payment_method_id } of payment_history) {
        order.payment_history.push({ transaction_type: 'refund', amount, payment_method_id });
        credit(shop, order, payment_method_id, amount);
      }
      return order;
    },
  ),
  modify_pending_order_address: tool('Sends an order elsewhere.', { order_id: text, ...ADDRESS }, (shop, given) => {
    orderThatIs(shop, given.order_id, 'pending', 'modified');
    return Object.assign(shop.edit('orders', given.order_id), { address: addressIn(given) });
  }),
  modify_pending_order_payment: tool(
    'Pays for an order in another way.',
    { order_id: text, payment_method_id: text },
    (shop, { order_id, payment_method_id }) => {
      const found = orderThatIs(shop, order_id, 'pending', 'modified');
      const funds = fundsOf(shop, found, payment_method_id);
      const [{ transaction_type, amount, payment_method_id: earlier }, second] = found.payment_history;
      if (second || transaction_type !== 'payment') refuse('there should be exactly one payment for a pending order');
      if (earlier === payment_method_id) refuse('the new payment method should be different from the current one');
      if (funds < amount) refuse('insufficient gift card balance to pay for the order');
      const order = shop.edit('orders', order_id);
      order.payment_history.push(
        { transaction_type: 'payment', amount, payment_method_id },
        { transaction_type: 'refund', amount, payment_method_id: earlier },
      );
      credit(shop, order, payment_method_id, -amount);
      credit(shop, order, earlier, amount);
      return order;
    },
  ),
  modify_pending_order_items: tool(
    'Swaps items of a pending order for other variants. It works once.',
    SWAP,
    (shop, { order_id, item_ids, new_item_ids, payment_method_id }) => {
      const found = orderThatIs(shop, order_id, 'pending', 'modified');
      const difference = priceDifference(shop, found, item_ids, new_item_ids);
      if (fundsOf(shop, found, payment_method_id) < difference) {
        refuse('insufficient gift card balance to pay for the new item');
      }
      const order = Object.assign(shop.edit('orders', order_id), { status: 'pending (item modified)' });
      const transaction_type = difference > 0 ? 'payment' : 'refund';
      order.payment_history.push({ transaction_type, amount: Math.abs(difference), payment_method_id });
      credit(shop, order, payment_method_id, -difference);
      item_ids.forEach((id, i) => {
        const item = order.items.find(({ item_id }) => item_id === id)!;
        const { price, options } = shop.get('products', item.product_id)!.variants[new_item_ids[i]];
        Object.assign(item, { item_id: new_item_ids[i], price, options });
      });
      return order;
    },
  ),
  return_delivered_order_items: tool(
    'Takes items of a delivered order back. It works once.',
    { order_id: text, item_ids: z.array(text), payment_method_id: text },
    (shop, { order_id, item_ids, payment_method_id }) => {
      const order = orderThatIs(shop, order_id, 'delivered', 'returned');
      const isGiftCard = Number.isFinite(fundsOf(shop, order, payment_method_id));
      if (!isGiftCard && payment_method_id !== order.payment_history[0].payment_method_id) {
        refuse('payment method should be either the original payment method or a gift card');
      }
      if (missingItem(order, item_ids) !== undefined) refuse('some item not found');
      return Object.assign(shop.edit('orders', order_id), {
        status: 'return requested',
        return_items: item_ids.toSorted(),
        return_payment_method_id: payment_method_id,
      });
    },
  ),
  exchange_delivered_order_items: tool(
    'Swaps items of a delivered order for other variants. It works once.',
    SWAP,
    (shop, { order_id, item_ids, new_item_ids, payment_method_id }) => {
      const order = orderThatIs(shop, order_id, 'delivered', 'exchanged');
      const difference = roundCents(priceDifference(shop, order, item_ids, new_item_ids));
      if (fundsOf(shop, order, payment_method_id) < difference) {
        refuse('insufficient gift card balance to pay for the price difference');
      }
      return Object.assign(shop.edit('orders', order_id), {
        status: 'exchange requested',
        exchange_items: item_ids.toSorted(),
        exchange_new_items: new_item_ids.toSorted(),
        exchange_payment_method_id: payment_method_id,
        exchange_price_difference: difference,
      });
    },
  ),
  modify_user_address: tool('Changes a customer’s own address.', { user_id: text, ...ADDRESS }, (shop, given) => {
    if (!shop.get('users', given.user_id)) refuse('user not found');
    return Object.assign(shop.edit('users', given.user_id), { address: addressIn(given) });
  }),
  ...COMMON_TOOLS,
};
