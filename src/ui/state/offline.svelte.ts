const RELOADED_KEY = 'gymlet-reloaded-for-threads';

/** The service worker, which keeps the site for use without a network, and gives it the headers that threads need. */
class Offline {
  ready = $state(false);
  /** Reloads into a newer release, once that has been fetched. */
  update = $state.raw<() => void>();

  /** A page gets those headers only when it loads. One reload is tried, since a browser may refuse them. */
  get canGainThreads(): boolean {
    return (
      this.ready && !crossOriginIsolated && navigator.hardwareConcurrency > 1 && !sessionStorage.getItem(RELOADED_KEY)
    );
  }

  async start(): Promise<void> {
    if (!('serviceWorker' in navigator)) return;
    let isTouched = false;
    for (const type of ['pointerdown', 'keydown', 'drop']) {
      addEventListener(type, () => (isTouched = true), { once: true });
    }
    let wasAsked = false;
    const { registerSW } = await import('virtual:pwa-register');
    const activate = registerSW({
      onNeedRefresh: () =>
        (this.update = () => {
          wasAsked = true;
          void activate();
        }),
      // When another tab takes the new release, this one goes on until the person is ready.
      onNeedReload: () => (wasAsked ? location.reload() : (this.update = () => location.reload())),
    });
    await navigator.serviceWorker.ready;
    this.ready = true;
    if (this.canGainThreads && !isTouched) this.reloadForThreads();
  }

  /** With `thenTrain`, the page starts the draft when it is back. */
  reloadForThreads(thenTrain = false): void {
    sessionStorage.setItem(RELOADED_KEY, thenTrain ? 'train' : 'done');
    location.reload();
  }

  /** True once, after such a reload. */
  takeTrainRequest(): boolean {
    // A browser that blocks this site's storage has no service worker, and would throw here.
    const isAsked = Boolean(navigator.serviceWorker?.controller) && sessionStorage.getItem(RELOADED_KEY) === 'train';
    if (isAsked) sessionStorage.setItem(RELOADED_KEY, 'done');
    return isAsked;
  }
}

export const offline = new Offline();
