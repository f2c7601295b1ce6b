function parse(hash: string): { view: string; page?: string; query: URLSearchParams } {
  const [path, query] = hash.slice(1).split('?');
  const [view, page] = path.split('/');
  return { view, page, query: new URLSearchParams(query) };
}

/** The address's fragment, as `#view/page?query`. */
class Route {
  #hash = $state(location.hash);
  readonly #parts = $derived(parse(this.#hash));

  constructor() {
    addEventListener('hashchange', () => (this.#hash = location.hash));
  }

  get view(): string {
    return this.#parts.view;
  }

  get page(): string | undefined {
    return this.#parts.page;
  }

  get(name: string): string | undefined {
    return this.#parts.query.get(name) ?? undefined;
  }

  go(place: string): void {
    location.hash = place;
  }
}

export const route = new Route();

export const addressOf = (place: string): string => `${location.href.split('#')[0]}#${place}`;
