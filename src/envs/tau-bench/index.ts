import { z } from 'zod';
import type { Environment, Split } from '../../core/env.ts';
import { InputError } from '../../core/errors.ts';
import { memoised } from '../../core/memo.ts';
import { deriveSeed } from '../../core/random.ts';
import { bulk, integer, word } from '../../core/settings.ts';
import { compactView } from './compact-view.ts';
import { businessSchema, DOMAINS, type Business, type DomainName, type Ticket } from './domain.ts';
import { TauBenchEnv } from './game.ts';
import { AIRLINE_POLICY, airlineDatabase, airlineTicket } from './generated-airline.ts';
import { RETAIL_POLICY, retailDatabase, retailTicket } from './generated-retail.ts';
import { scriptedPlayer } from './scripted-player.ts';
import { describeTools } from './tools.ts';

const settings = z.strictObject({
  name: z.literal('tau-bench'),
  domain: word(Object.keys(DOMAINS) as DomainName[])
    .default('retail')
    .meta({ title: 'Domain', description: 'Of the generated database. Loaded files bring their own.' }),
  customer: word(['script', 'chat'])
    .default('script')
    .meta({ title: 'Customer', description: 'A script that goes by keywords, or the chat model.' }),
  maxSteps: integer([1, 500], 30, 'Step limit', 'Messages and tool calls together.'),
  /** τ-bench's own files, in place of the generated database, policy and tasks. */
  data: bulk(businessSchema),
});
type TauSettings = z.infer<typeof settings>;

type Setting = Pick<Business, 'domain' | 'database' | 'policy'>;

const generated = memoised((domain): Setting & { ticket(split: Split, seed: number): Ticket } => {
  if (domain === 'retail') {
    const database = retailDatabase();
    return { domain, database, policy: RETAIL_POLICY, ticket: (split, seed) => retailTicket(database, split, seed) };
  }
  const database = airlineDatabase();
  return {
    domain: 'airline',
    database,
    policy: AIRLINE_POLICY,
    ticket: (split, seed) => airlineTicket(database, split, seed),
  };
});

export const businessOf = ({ data, domain }: TauSettings): Setting => data ?? generated(domain);

/** A loaded task's kind is the verb of the last change that it needs. */
function withKind(ticket: Omit<Ticket, 'kind'>): Ticket {
  const verbs = ticket.actions.map(({ name }) => /^(book|cancel|exchange|modify|return|send|update)_/.exec(name)?.[1]);
  return { ...ticket, kind: verbs.findLast(Boolean) ?? 'no change' };
}

function task({ data, domain }: TauSettings, split: Split, seed: number): Ticket {
  if (!data) return generated(domain).ticket(split, seed);
  const tickets = data[split];
  if (tickets.length === 0) throw new InputError(`${data.source} has no tasks to train on. Add a tasks_train file.`);
  return withKind(tickets[(split === 'train' ? deriveSeed('ticket', seed) : seed) % tickets.length]);
}

function briefing(chosen: TauSettings): string {
  const { policy, domain } = businessOf(chosen);
  const form = 'An action is one tool call, such as get_user_details(user_id="…"), or else a message to the customer.';
  return `${policy.trim()}\n\n${form} The tools are:\n${describeTools(DOMAINS[domain].tools)}`;
}

export const tauBench: Environment<TauSettings, Ticket> = {
  name: 'tau-bench',
  settings,
  task,
  everyTask: ({ data }) => [...(data?.train ?? []), ...(data?.heldOut ?? [])].map(withKind),
  create: (chosen, chat) =>
    new TauBenchEnv(businessOf(chosen), chosen.maxSteps, chosen.customer === 'chat' ? chat : undefined),
  needsChat: ({ customer }) => customer === 'chat',
  briefing,
  scriptedPlayer,
  // The script understands only the generated customers.
  hasTeacher: ({ data }) => !data,
  view: () => compactView,
  content: ['data'],
  describe: ({ data }) =>
    data &&
    [
      `τ-bench’s ${data.domain}: ${data.train.length} tasks to train on, and ${data.heldOut.length} held out.`,
      ...data.notes,
    ].join(' '),
};
