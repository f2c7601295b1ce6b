/** τ-bench's episode: the reward is 1 if the database ends as the task's own actions leave it, and all was said. */
import type { ChatModel } from '../../core/chat.ts';
import type { Env, Observation, StepResult } from '../../core/env.ts';
import { readAction, type Call } from './calls.ts';
import { chatCustomer, scriptedCustomer, STOP, type Customer } from './customer.ts';
import { DOMAINS, type Business, type Ticket } from './domain.ts';
import { factsIn, listedActions, type Facts } from './notes.ts';
import { Records } from './records.ts';
import { invoke, TRANSFER } from './tools.ts';

const RECORD_IDS = ['order_id', 'reservation_id'];

export class TauBenchEnv implements Env<Ticket> {
  #records!: Records;
  #wanted!: Records;
  #ticket!: Ticket;
  #customer!: Customer;
  #facts: Facts = {};
  #listed?: string[];
  #said: string[] = [];
  #reached = new Set<string>();
  #steps = 0;

  constructor(
    private readonly business: Pick<Business, 'domain' | 'database'>,
    private readonly maxSteps: number,
    private readonly chat?: ChatModel,
  ) {}

  async reset(ticket: Ticket): Promise<Observation> {
    const { domain, database } = this.business;
    this.#records = new Records(database);
    this.#wanted = new Records(database);
    for (const call of ticket.actions) invoke(DOMAINS[domain].tools, this.#wanted, call);
    this.#ticket = ticket;
    this.#customer = this.chat ? chatCustomer(ticket, this.chat) : scriptedCustomer(ticket);
    this.#facts = {};
    this.#listed = undefined;
    this.#said = [];
    this.#reached = new Set();
    this.#steps = 0;
    return this.#observe(await this.#customer());
  }

  async step(text: string): Promise<StepResult> {
    const action = readAction(text);
    if ('fault' in action) return this.#result(`Error: ${action.fault}`, false, false);
    if ('name' in action) {
      const reply = invoke(DOMAINS[this.business.domain].tools, this.#records, action);
      const valid = !/^(Error: |Unknown action )/.test(reply);
      return this.#result(reply, valid, action.name === TRANSFER, valid ? this.#milestoneOf(action) : undefined);
    }
    if (!action.message) return this.#result('Error: the message is empty', false, false);
    this.#said.push(action.message.toLowerCase().replaceAll(',', ''));
    const reply = await this.#customer(action.message);
    return this.#result(reply, true, reply.includes(STOP));
  }

  get isSolved(): boolean {
    const wasSaid = (output: string): boolean => this.#said.some((message) => message.includes(output.toLowerCase()));
    return this.#records.equals(this.#wanted) && this.#ticket.outputs.every(wasSaid);
  }

  #milestoneOf({ name, kwargs }: Call): string | undefined {
    const { user_id, actions } = this.#ticket;
    if (name === 'get_user_details') return kwargs.user_id === user_id ? 'identified' : undefined;
    if (name.startsWith('get_')) {
      const id = RECORD_IDS.find((key) => key in kwargs && actions.some((some) => some.kwargs[key] === kwargs[key]));
      return id && `read ${kwargs[id]}`;
    }
    return this.#wanted.changes.length > 0 && this.#records.equals(this.#wanted) ? 'changed' : undefined;
  }

  #result(text: string, valid: boolean, done: boolean, reached?: string): StepResult {
    const success = done && this.isSolved;
    const isNew = reached !== undefined && !this.#reached.has(reached);
    if (isNew) this.#reached.add(reached);
    return {
      observation: this.#observe(text),
      reward: Number(success),
      done,
      truncated: ++this.#steps >= this.maxSteps && !done,
      success,
      valid,
      milestone: success ? 'served' : isNew ? reached : undefined,
    };
  }

  #observe(text: string): Observation {
    const news = Object.entries(factsIn(text)).filter(([name, fact]) => this.#facts[name as keyof Facts] !== fact);
    if (news.length > 0) {
      this.#facts = { ...this.#facts, ...Object.fromEntries(news) };
      this.#listed = undefined;
    }
    this.#listed ??= listedActions(this.#facts, this.business.domain === 'retail');
    return { text, stateKey: `${[...this.#reached]}|${text}`, actions: this.#listed, open: true };
  }
}
