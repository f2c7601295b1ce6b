import type { Env, Observation, StepResult } from '../../core/env.ts';
import type { Catalogue } from './catalogue.ts';
import type { Goal } from './goals.ts';
import { click, linksOf, pageText, shownResults, type Page } from './pages.ts';
import type { Shop } from './shop.ts';
import { listedSearches } from './words.ts';

/** BEACON's. */
const MILESTONES = ['found', 'opened', 'options chosen', 'bought'];
const MAX_ACTION_LENGTH = 1000;

let engine: Promise<typeof import('./shop.ts')> | undefined;

export class WebShopEnv implements Env<Goal> {
  page: Page = { name: 'search' };
  reward = 0;
  #shop!: Shop;
  #goal!: Goal;
  #reached = 0;
  #steps = 0;

  constructor(
    private readonly catalogue: Catalogue,
    private readonly maxSteps: number,
  ) {}

  async reset(goal: Goal): Promise<Observation> {
    this.#shop = (await (engine ??= import('./shop.ts'))).shopOf(this.catalogue);
    this.#goal = goal;
    this.page = { name: 'search' };
    this.#reached = this.#steps = this.reward = 0;
    return this.#observe();
  }

  step(action: string): StepResult {
    const next = this.#follow(action);
    const page = (this.page = next ?? this.page);
    const done = page.name === 'done';
    if (done) this.reward = this.#shop.reward(this.#goal, page.product, [...page.chosen.values()]);
    // The count only rises, so going back and forth earns nothing.
    const before = this.#reached;
    this.#reached = Math.max(before, this.#progress());
    return {
      observation: this.#observe(),
      reward: this.reward,
      done,
      truncated: ++this.#steps >= this.maxSteps && !done,
      success: this.reward === 1,
      valid: next !== undefined,
      milestone: this.#reached > before ? MILESTONES[this.#reached - 1] : undefined,
    };
  }

  /** A search is taken on any page, as in WebShop. */
  #follow(action: string): Page | undefined {
    const [, verb, argument] =
      /^(search|click)\s*\[(.+)\]$/.exec(action.slice(0, MAX_ACTION_LENGTH).trim().toLowerCase()) ?? [];
    const query = argument?.trim();
    if (verb === 'search' && query) return { name: 'results', query, found: this.#shop.search(query), number: 1 };
    return linksOf(this.page).find(([label]) => label.toLowerCase() === query)?.[1];
  }

  /** How many of the milestones this page shows. */
  #progress(): number {
    const { page } = this;
    const shop = this.#shop;
    const goal = this.#goal;
    if (page.name === 'search') return 0;
    if (page.name === 'results') {
      return Number(this.#reached > 0 || shownResults(page).some((some) => shop.fits(goal, some)));
    }
    if (this.reward === 1) return MILESTONES.length;
    if (!shop.fits(goal, page.product)) return 0;
    return shop.hasOptions(goal, [...page.chosen.values()]) ? 3 : 2;
  }

  #observe(): Observation {
    const { page } = this;
    const { instruction } = this.#goal;
    const text = pageText(page, instruction, this.reward);
    if (page.name === 'search') return { text, stateKey: text, actions: listedSearches(instruction), open: true };
    const chosen = page.name === 'results' ? [] : [...page.chosen].map(String).sort();
    return { text, stateKey: `${chosen}|${text}`, actions: [...new Set(linksOf(page).map(([label]) => click(label)))] };
  }
}
