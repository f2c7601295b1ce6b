/** A browser may clear a site's storage unless it has agreed to keep it. Only the page can ask, and workers do the storing. */
const CHANNEL = 'gymlet-storing';

/** Whatever stores something calls this, in the page or in a worker. */
export function askToKeepStorage(): void {
  const channel = new BroadcastChannel(CHANNEL);
  channel.postMessage(null);
  channel.close();
}

/** Once a visit, because Firefox puts the question to the person. */
export function passOnStorageRequests(): void {
  const channel = new BroadcastChannel(CHANNEL);
  channel.onmessage = () => {
    channel.close();
    void navigator.storage?.persist?.();
  };
}
