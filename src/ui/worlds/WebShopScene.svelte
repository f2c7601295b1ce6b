<script lang="ts">
  import { WebShopEnv } from '../../envs/webshop/game.ts';
  import type { Goal } from '../../envs/webshop/goals.ts';
  import { catalogueOf, type ShopSettings } from '../../envs/webshop/index.ts';
  import { BUTTONS, click, linksOf, shownResults, TABS, tabText } from '../../envs/webshop/pages.ts';
  import type { PictureProps } from '../picture-props.ts';
  import { replayed } from './replay.svelte.ts';

  const { env, task, steps, act }: PictureProps = $props();

  const game = replayed(() => ({
    world: new WebShopEnv(catalogueOf(env as ShopSettings), Infinity),
    task: task as Goal,
    steps,
  }));
  const page = $derived(game.world?.page ?? { name: 'search' as const });
  const query = $derived(page.name === 'search' ? '' : page.name === 'results' ? page.query : page.from.query);
  const labels = $derived(linksOf(page).map(([label]) => label));
  let words = $derived(query);

  function search(event: SubmitEvent): void {
    event.preventDefault();
    if (words.trim()) act?.(`search[${words.trim()}]`);
  }
</script>

{#snippet link(label: string, text = label, marked = false)}
  {#if act && page.name !== 'done'}
    <button class={['link', { marked }]} onclick={() => act(click(label))}>{text}</button>
  {:else}<span class={['link', { marked }]}>{text}</span>{/if}
{/snippet}

<!-- svelte-ignore a11y_no_noninteractive_tabindex (a page that scrolls must be reachable by keyboard) -->
<div class="shop" role="group" aria-label="The shop’s page" tabindex="0">
  <div class="row">
    {#if act && page.name !== 'done'}
      <form class="row search" onsubmit={search}>
        <input type="text" class="query" aria-label="Search the shop" maxlength="200" required bind:value={words} />
        <button class="link">Search</button>
      </form>
    {:else}<span class="query">{query || 'Search'}</span>{/if}
    {#each [BUTTONS.home, BUTTONS.back, BUTTONS.next].filter((label) => labels.includes(label)) as label (label)}
      {@render link(label)}
    {/each}
  </div>
  {#if page.name === 'search'}
    <p class="middle note">{catalogueOf(env as ShopSettings).products.length.toLocaleString('en')} products</p>
  {:else if page.name === 'results'}
    <ol>
      {#each shownResults(page) as { id, title, priceTag } (id)}
        <li>{@render link(id, title)}<b>{priceTag}</b></li>
      {:else}<li class="note">Nothing was found.</li>{/each}
    </ol>
  {:else}
    <h3>{page.product.title} <b>{page.product.priceTag}</b></h3>
    {#if page.name === 'item' || page.name === 'done'}
      {#each page.product.options as [name, values], i (i)}
        <div class="row">
          <span class="note">{name}</span>
          {#each values as value, k (k)}{@render link(value, value, page.chosen.get(name) === value)}{/each}
        </div>
      {/each}
      {#if page.name === 'done'}
        <p class="notice">Bought, for a score of <b>{game.world?.reward.toFixed(2)}</b></p>
      {:else}
        <div class="row">
          {#each TABS as tab (tab)}{@render link(tab)}{/each}
          {@render link(BUTTONS.buy, BUTTONS.buy, true)}
        </div>
      {/if}
    {:else}
      {#each tabText(page.name, page.product) as line, i (i)}<p>{line}</p>{:else}<p class="note">
          There are none.
        </p>{/each}
    {/if}
  {/if}
</div>

<style>
  .shop {
    display: flex;
    flex-direction: column;
    gap: 0.6rem;
    height: 15.5rem;
    padding: 0.7rem;
    overflow-y: auto;
    border-radius: 0.6rem;
    background: var(--sunken);
    font-size: 0.85rem;
    overflow-wrap: anywhere;
  }
  .row {
    gap: 0.3rem;
  }
  .query,
  .link {
    min-height: 1.7rem;
    padding: 0.2rem 0.6rem;
    border: 1px solid var(--line);
    border-radius: 0.45rem;
    background: var(--card);
    font-weight: 500;
    text-align: left;
  }
  .query {
    flex: 1 1 9rem;
    border-radius: 1rem;
    color: var(--muted);
  }
  .search {
    flex: 1 1 14rem;
  }
  input.query {
    min-width: 0;
    color: var(--text);
  }
  .marked {
    border-color: transparent;
    background: var(--accent);
    color: var(--on-accent);
  }
  .middle {
    margin: auto;
  }
  ol {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(min(15rem, 100%), 1fr));
    gap: 0.3rem 0.8rem;
  }
  li {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    align-items: center;
    gap: 0.4rem;
  }
  li .link {
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  h3 b {
    margin-left: 0.4rem;
    color: var(--accent);
  }
</style>
