/** What calls to other people's servers share. */

/** The program supplies its own, which knows proxies and has no time limit. */
export type Fetch = (address: string, init: RequestInit) => Promise<Response>;

const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/;
const LOCAL_NETWORK = /^((10|192\.168|172\.(1[6-9]|2\d|3[01]))(\.\d+)+|.+\.local)$/;

export const isOnThisMachine = (address: string): boolean => LOOPBACK.test(new URL(address).hostname);

/**
 * Why a browser may have kept the page at `page` from `address`, since it tells a script only that the call failed. The
 * sentences start with a space. Outside a browser there are none.
 */
export function browserAdvice(address: string, page: string | undefined = globalThis.location?.origin): string {
  if (!page || !URL.canParse(page) || isOnThisMachine(page)) return '';
  const { protocol, hostname } = new URL(address);
  const isMixed = page.startsWith('https:') && (protocol === 'http:' || protocol === 'ws:');
  const isLocal = isOnThisMachine(address) || LOCAL_NETWORK.test(hostname);
  const blocker = isOnThisMachine(address) ? 'Safari blocks' : 'Browsers block';
  const sentences = [
    isLocal &&
      ' Chrome lets this page reach a local address only if you allow local network access in its site settings.',
    isMixed && ` ${blocker} ${protocol}//${hostname} from an https page; the page of \`gymlet ui\` can reach it.`,
  ];
  return sentences.filter(Boolean).join('');
}
