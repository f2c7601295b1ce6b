import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { readAction, writeCall } from '../../src/envs/tau-bench/calls.ts';
import { businessOf, tauBench } from '../../src/envs/tau-bench/index.ts';
import { dumps, readLiteral, roundCents } from '../../src/envs/tau-bench/python.ts';
import { Records } from '../../src/envs/tau-bench/records.ts';
import { RETAIL_TOOLS } from '../../src/envs/tau-bench/retail-tools.ts';
import { invoke } from '../../src/envs/tau-bench/tools.ts';
import { scriptedChat, textOf } from '../support/chat.ts';
import { contentOf, envOf, playThrough } from '../support/worlds.ts';

const ADDRESS = { address1: '1 Elm Street', address2: '', city: 'Austin', state: 'TX', country: 'USA', zip: '78701' };
const variant = (color, price, available = true) => ({ options: { color }, price, available });
const item = { name: 'Lamp', product_id: 'lamp', item_id: 'red', price: 10.1, options: { color: 'red' } };
const order = (order_id, status, payment_method_id) => ({
  order_id,
  user_id: 'ada',
  status,
  items: [item, item],
  payment_history: [{ transaction_type: 'payment', amount: 20.2, payment_method_id }],
});
const DATABASE = {
  users: {
    ada: {
      name: { first_name: 'Ada', last_name: 'Ash' },
      email: 'ada@example.com',
      address: { zip: '78701' },
      payment_methods: {
        card: { source: 'credit_card' },
        paypal: { source: 'paypal' },
        gift_card_1: { source: 'gift_card', balance: 5 },
      },
      orders: ['#P', '#G', '#D'],
    },
  },
  orders: {
    '#P': order('#P', 'pending', 'card'),
    '#G': order('#G', 'pending', 'gift_card_1'),
    '#D': order('#D', 'delivered', 'card'),
  },
  products: {
    lamp: {
      name: 'Lamp',
      product_id: 'lamp',
      variants: {
        red: variant('red', 10.1),
        blue: variant('blue', 10.3),
        tin: variant('tin', 8),
        gold: variant('gold', 90),
        grey: variant('grey', 9, false),
      },
    },
    chair: { name: 'Chair', product_id: 'chair', variants: { oak: variant('oak', 10) } },
  },
};

function shop() {
  const records = new Records(DATABASE);
  const call = (name, kwargs) => invoke(RETAIL_TOOLS, records, { name, kwargs });
  return { records, call, balance: () => records.get('users', 'ada').payment_methods.gift_card_1.balance };
}
const swap = (order_id, item_ids, new_item_ids, payment_method_id = 'card') => ({
  order_id,
  item_ids,
  new_item_ids,
  payment_method_id,
});
const row = (transaction_type, amount, payment_method_id) => ({ transaction_type, amount, payment_method_id });

describe('retail’s tools', () => {
  const swaps = [
    ['modify_pending_order_items', '#P', '#D', 'non-pending order cannot be modified', 'the new item'],
    ['exchange_delivered_order_items', '#D', '#P', 'non-delivered order cannot be exchanged', 'the price difference'],
  ].flatMap(([tool, right, wrong, refusal, what]) => [
    [tool, swap(wrong, ['red'], ['blue']), refusal],
    [tool, swap(right, ['red', 'red', 'red'], ['blue', 'blue', 'blue']), 'red not found'],
    [tool, swap(right, ['red'], ['blue', 'blue']), 'the number of items to be exchanged should match'],
    [tool, swap(right, ['red'], ['grey']), 'new item grey not found or available'],
    [tool, swap(right, ['red'], ['oak']), 'new item oak not found or available'],
    [tool, swap(right, ['red'], ['blue'], 'constructor'), 'payment method not found'],
    [tool, swap(right, ['red'], ['gold'], 'gift_card_1'), `insufficient gift card balance to pay for ${what}`],
  ]);
  const returning = (order_id, item_ids, payment_method_id) => [
    'return_delivered_order_items',
    { order_id, item_ids, payment_method_id },
  ];
  const paying = (order_id, payment_method_id) => ['modify_pending_order_payment', { order_id, payment_method_id }];

  it.each([
    ...swaps,
    ['cancel_pending_order', { order_id: '__proto__', reason: 'no longer needed' }, 'order not found'],
    ['cancel_pending_order', { order_id: '#D', reason: 'no longer needed' }, 'non-pending order cannot be cancelled'],
    ['cancel_pending_order', { order_id: '#P', reason: 'bored' }, 'invalid reason'],
    ['modify_pending_order_address', { order_id: '#D', ...ADDRESS }, 'non-pending order cannot be modified'],
    [...paying('#D', 'paypal'), 'non-pending order cannot be modified'],
    [...paying('#P', 'cash'), 'payment method not found'],
    [...paying('#P', 'card'), 'the new payment method should be different from the current one'],
    [...paying('#P', 'gift_card_1'), 'insufficient gift card balance to pay for the order'],
    [...returning('#P', ['red'], 'card'), 'non-delivered order cannot be returned'],
    [...returning('#D', ['red'], 'cash'), 'payment method not found'],
    [
      ...returning('#D', ['red'], 'paypal'),
      'payment method should be either the original payment method or a gift card',
    ],
    [...returning('#D', ['blue'], 'card'), 'some item not found'],
    ['modify_user_address', { user_id: 'ben', ...ADDRESS }, 'user not found'],
    ['find_user_id_by_name_zip', { first_name: 'Ada', last_name: 'Ash', zip: '1' }, 'user not found'],
    ['get_product_details', { product_id: 'sofa' }, 'product not found'],
    ['calculate', { expression: 'process.exit()' }, 'invalid characters in expression'],
    ['calculate', { expression: '1 / 0' }, 'division by zero'],
  ])('%s refuses %j, and changes nothing', (name, kwargs, reason) => {
    const { records, call } = shop();
    expect([call(name, kwargs), records.changes]).toEqual([`Error: ${reason}`, []]);
  });

  it('refund every row of a cancelled order, and credit gift cards', () => {
    const { call, balance } = shop();
    call('modify_pending_order_payment', { order_id: '#G', payment_method_id: 'card' });
    expect(balance()).toBe(25.2);
    expect(call('modify_pending_order_payment', { order_id: '#G', payment_method_id: 'paypal' })).toMatch(
      /exactly one payment/,
    );
    const { status, cancel_reason, payment_history } = JSON.parse(
      call('cancel_pending_order', { order_id: '#G', reason: 'ordered by mistake' }),
    );
    const paid = [
      row('payment', 20.2, 'gift_card_1'),
      row('payment', 20.2, 'card'),
      row('refund', 20.2, 'gift_card_1'),
    ];
    expect(payment_history).toEqual([...paid, ...paid.map((some) => ({ ...some, transaction_type: 'refund' }))]);
    expect([status, cancel_reason, balance()]).toEqual(['cancelled', 'ordered by mistake', 65.6]);
  });

  it('swap a pending order’s items once, with an amount that is not rounded', () => {
    const { call, balance } = shop();
    const changed = JSON.parse(call('modify_pending_order_items', swap('#P', ['red'], ['tin'], 'gift_card_1')));
    expect(changed.payment_history[1]).toEqual(row('refund', 10.1 - 8, 'gift_card_1'));
    expect([changed.status, changed.items[0], balance()]).toEqual([
      'pending (item modified)',
      { ...item, item_id: 'tin', price: 8, options: { color: 'tin' } },
      7.1,
    ]);
    expect(call('cancel_pending_order', { order_id: '#P', reason: 'no longer needed' })).toMatch(/non-pending/);
  });

  it('record an exchange or a return, sorted, and move no money', () => {
    const { call, balance } = shop();
    expect(
      JSON.parse(call('exchange_delivered_order_items', swap('#D', ['red', 'red'], ['tin', 'blue'], 'gift_card_1'))),
    ).toEqual({
      ...DATABASE.orders['#D'],
      status: 'exchange requested',
      exchange_items: ['red', 'red'],
      exchange_new_items: ['blue', 'tin'],
      exchange_payment_method_id: 'gift_card_1',
      exchange_price_difference: -1.9,
    });
    expect(balance()).toBe(5);
    expect(JSON.parse(shop().call(...returning('#D', ['red'], 'gift_card_1')))).toMatchObject({
      status: 'return requested',
      return_items: ['red'],
      return_payment_method_id: 'gift_card_1',
    });
  });

  it('replace addresses, find customers in any letter case, list products and calculate', () => {
    const { call } = shop();
    expect(JSON.parse(call('modify_pending_order_address', { order_id: '#P', ...ADDRESS })).address).toEqual(ADDRESS);
    expect(JSON.parse(call('modify_user_address', { user_id: 'ada', ...ADDRESS })).address).toEqual(ADDRESS);
    expect([
      call('find_user_id_by_email', { email: 'ADA@example.com' }),
      call('find_user_id_by_name_zip', { first_name: 'ada', last_name: 'ASH', zip: '78701' }),
      call('list_all_product_types', {}),
      call('calculate', { expression: '(1 + 2) * 2 ** 3 - 7 // 2' }),
      call('think', { thought: 'Hm.' }),
      call('toString', {}),
    ]).toEqual(['ada', 'ada', '{"Chair": "chair", "Lamp": "lamp"}', '21.0', '', 'Unknown action toString']);
    expect(call('get_order_details', { id: '#P' })).toMatch(/^Error: order_id/);
    expect([0.125, 0.375, -0.125, 2.675, 1.005].map(roundCents)).toEqual([0.12, 0.38, -0.12, 2.67, 1]);
  });
});

describe('an action', () => {
  it.each([
    `think(thought='a "b"')`,
    'think({"thought": "a \\"b\\""})',
    'think {"thought": "a \\"b\\""}',
    '{"name": "think", "arguments": {"thought": "a \\"b\\""}}',
    JSON.stringify({ name: 'think', arguments: JSON.stringify({ thought: 'a "b"' }) }),
  ])('is read from %s', (text) => {
    expect(readAction(text)).toEqual({ name: 'think', kwargs: { thought: 'a "b"' } });
  });

  it('is a message unless it is a call, and a broken call says where', () => {
    expect(['Sure (one moment).', 'respond(content="Hi")'].map(readAction)).toEqual([
      { message: 'Sure (one moment).' },
      { message: 'Hi' },
    ]);
    expect(readAction('think(thought "x")').fault).toMatch(/expected "=" at character 15/);
    expect(readAction(`f(a=${'['.repeat(5000)}`).fault).toMatch(/at most 32 levels/);
  });

  it('survives being written and read', () => {
    fc.assert(
      fc.property(fc.jsonValue({ maxDepth: 4 }), (given) => {
        const value = JSON.parse(JSON.stringify(given));
        expect(readLiteral(dumps(value)).value).toEqual(value);
        expect(readAction(writeCall('f', { value })).kwargs.value).toEqual(value);
      }),
    );
  });
});

const TASKS = `from tau_bench.types import Action, Task

TASKS = [  # "Quotes" in a comment
    Task(user_id="ada", instruction="Cancel #P, " 'and ask the price.', outputs=["1200"], annotator=None,
         actions=[Action(name="cancel_pending_order", kwargs={"order_id": "#P", "reason": "no longer needed",},)]),
    Task(user_id="ada", instruction="Chat.", actions=[], outputs=[]),
]
`;
const FILES = {
  ...Object.fromEntries(Object.entries(DATABASE).map(([name, table]) => [`${name}.json`, table])),
  'wiki.md': 'Be kind.',
  'tasks_test.py': TASKS,
};

describe('an episode', () => {
  const settings = envOf({ name: 'tau-bench', data: contentOf('data', FILES) });
  const ticket = tauBench.task(settings, 'heldOut', 0);
  const CANCEL = 'cancel_pending_order(order_id="#P", reason="no longer needed")';
  const [PRICE, BYE] = ['It was $1,200.', 'Goodbye.'];

  it.each([
    [[CANCEL, PRICE, BYE], 1],
    [[PRICE, CANCEL, 'transfer_to_human_agents(summary="Done")'], 1],
    [[CANCEL, BYE], 0],
    [[PRICE, BYE], 0],
    [[CANCEL.replace('no longer needed', 'ordered by mistake'), PRICE, BYE], 0],
    [[CANCEL, CANCEL.replace('#P', '#G'), PRICE, BYE], 0],
  ])('is scored by the final database and by what was said: %j', async (actions, reward) => {
    const { last } = await playThrough(settings, ticket, actions);
    expect(last).toMatchObject({ done: true, reward });
    expect(settings.data.database).toEqual(DATABASE);
  });

  it('takes its policy and brief from the files', () => {
    expect(ticket).toMatchObject({ kind: 'cancel', instruction: 'Cancel #P, and ask the price.' });
    expect(tauBench.briefing(settings)).toMatch(/^Be kind\.[^]*cancel_pending_order\(order_id, reason\)/);
  });

  it('can have a chat model as its customer, who hears no tool', async () => {
    const chat = scriptedChat(({ messages }) => (messages.at(-1).content === BYE ? '###STOP###' : 'Cancel it.'));
    const { opening, last } = await playThrough({ ...settings, customer: 'chat' }, ticket, [CANCEL, PRICE, BYE], chat);
    expect([opening.text, last.success]).toEqual(['Cancel it.', true]);
    expect(textOf(chat.requests.at(-1))).toMatch(/Cancel #P, and ask the price[^]*1,200/);
    expect(textOf(chat.requests.at(-1))).not.toMatch(/payment_history/);
  });

  it.each([
    [{ 'tasks_test.py': TASKS.replace('"Chat."', 'open("x").read()') }, /tasks_test.py, line 6: expected "="/],
    [{ 'orders.json': { '#P': { ...DATABASE.orders['#P'], items: 3 } } }, /orders.json, at #P.items/],
    [{ 'tasks_test.py': 'TASKS = [Task(user_id="ada")]' }, /task 1, at instruction: it is missing/],
  ])('names the place of a fault in the files (%#)', (changed, message) => {
    expect(() => contentOf('data', { ...FILES, ...changed })).toThrow(message);
  });
});

describe.each(['retail', 'airline'])('the generated %s', (domain) => {
  const settings = envOf({ name: 'tau-bench', domain });
  const [train, heldOut] = ['train', 'heldOut'].map((split) =>
    range(80).map((seed) => tauBench.task(settings, split, seed)),
  );

  it('holds customers out, and is won by the script but never by leaving at once', async () => {
    expect(heldOut.filter(({ user_id }) => train.some((other) => other.user_id === user_id))).toEqual([]);
    for (const ticket of heldOut) {
      expect((await playThrough(settings, ticket)).last.success).toBe(true);
      expect((await playThrough(settings, ticket, ['Goodbye.'])).last).toMatchObject({ done: true, success: false });
    }
  });

  it('lists no id that the agent has not read', async () => {
    const ids = Object.values(businessOf(settings).database).flatMap((table) => Object.keys(table));
    for (const ticket of heldOut.slice(0, 8)) {
      const { opening, steps } = await playThrough(settings, ticket);
      let read = '';
      for (const { text, actions } of [opening, ...steps.map(({ observation }) => observation)]) {
        read += text;
        expect(ids.filter((id) => actions.join().includes(id) && !read.includes(id))).toEqual([]);
      }
    }
  });
});
