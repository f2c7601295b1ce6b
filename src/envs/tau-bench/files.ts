/** One of τ-bench's domains, from the files of its folder: tables, tasks as Python or JSON, and the policy. */
import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import { baseName, checkDepth, isRecord, lowerKeys, parseJson, validate, type TextFile } from '../../core/parse.ts';
import { readJsonRecords } from '../tables/json.ts';
import { DOMAINS, MAX_TASKS, ticketSchema, type Business, type DomainName } from './domain.ts';
import { LiteralFault, readLiteral } from './python.ts';

type Tickets = Business['train'];

const HELD_OUT_ONE_IN = 4;

const stemOf = ({ name }: TextFile): string => baseName(name).toLowerCase().split('.')[0];

function pythonList({ name, text }: TextFile): unknown[] {
  const start = /^\w+\s*=\s*(?=\[)/m.exec(text);
  if (!start) throw new InputError(`${name} has no list of tasks. Use a file such as τ-bench’s tasks_test.py.`);
  try {
    return readLiteral(text, start.index + start[0].length).value as unknown[];
  } catch (error) {
    if (!(error instanceof LiteralFault)) throw error;
    const line = text.slice(0, error.at).split('\n').length;
    throw new InputError(`${name}, line ${line}: ${error.message}. Only plain values can be read, so write it as one.`);
  }
}

function ticketsIn(file: TextFile): Tickets {
  const list = /\.py$/i.test(file.name)
    ? pythonList(file)
    : readJsonRecords(file.text, file.name).map(({ value }) => value);
  if (list.length > MAX_TASKS) {
    throw new InputError(`${file.name} has over ${MAX_TASKS.toLocaleString('en')} tasks. Keep a part of it.`);
  }
  return list.map((value, i) => {
    const task = isRecord(value) ? lowerKeys(value) : {};
    // The older files say `arguments`.
    const actions = Array.isArray(task.actions)
      ? task.actions.map((action) => ({ kwargs: action?.arguments, ...action }))
      : undefined;
    return validate(ticketSchema, { outputs: [], ...task, actions }, `${file.name}, task ${i + 1}`);
  });
}

export function readBusiness(files: readonly TextFile[]): Business {
  const named = (...stems: string[]): TextFile | undefined =>
    stems.flatMap((stem) => files.filter((file) => stemOf(file) === stem))[0];
  const needed = (...stems: string[]): TextFile => {
    const found = named(...stems);
    if (found) return found;
    throw new InputError(
      `There is no file named ${stems.join(' or ')}. Give all of one domain’s folder, such as tau_bench/envs/retail.`,
    );
  };
  if (files.filter((file) => stemOf(file) === 'users').length > 1) {
    throw new InputError(
      'There are two files named users. Give the folder of one domain, such as tau_bench/envs/retail.',
    );
  }
  const domain: DomainName = named('reservations', 'flights') ? 'airline' : 'retail';
  const tables = Object.entries(DOMAINS[domain].tables).map(([table, record]) => {
    const { name, text } = needed(table);
    const json = parseJson(text, name);
    checkDepth(json, name);
    // Not the parsed copy, whose keys would be in another order.
    validate(z.record(z.string(), record), json, name);
    return [table, json];
  });

  const test = needed('tasks_test', 'tasks', 'tasks_dev');
  const training = named('tasks_train');
  const tested = ticketsIn(test);
  const trained = training && ticketsIn(training);
  if (tested.length === 0) throw new InputError(`${test.name} has no tasks. Check that it is the right file.`);
  const unread = files.filter((file) => stemOf(file).startsWith('tasks') && file !== test && file !== training);
  const notes = [
    !trained && `With no tasks_train, a quarter of ${baseName(test.name)} is held out.`,
    unread.length > 0 && `Not used: ${unread.map(({ name }) => baseName(name)).join(', ')}.`,
  ];
  return {
    source: baseName(test.name),
    notes: notes.filter((note) => note !== false),
    domain,
    policy: needed('wiki', 'policy').text.replace(/\r\n?/g, '\n'),
    database: Object.fromEntries(tables),
    train: trained ?? tested.filter((_, i) => i % HELD_OUT_ONE_IN !== 0),
    heldOut: trained ? tested : tested.filter((_, i) => i % HELD_OUT_ONE_IN === 0),
  };
}
