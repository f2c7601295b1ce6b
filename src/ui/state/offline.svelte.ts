/** The service worker, which keeps the site for use without a network. */
class Offline {
  ready = $state(false);
  /** Reloads into a newer release, once that has been fetched. */
  update = $state.raw<() => void>();

  async start(): Promise<void> {
    if (!('serviceWorker' in navigator)) return;
    const { registerSW } = await import('virtual:pwa-register');
    const reload = registerSW({ onNeedRefresh: () => (this.update = () => void reload()) });
    await navigator.serviceWorker.ready;
    this.ready = true;
  }
}

export const offline = new Offline();
