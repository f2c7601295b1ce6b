/** Node's own `fetch` ignores HTTP_PROXY, HTTPS_PROXY and NO_PROXY, and gives up after 300 s whatever its caller allows. */
import type * as Undici from 'undici';
import { InputError } from '../core/errors.ts';
import { isOnThisMachine, type Fetch } from '../core/network.ts';

/** Every caller has a timeout of its own. */
const NO_TIME_LIMITS = { headersTimeout: 0, bodyTimeout: 0 };

let direct: Undici.Dispatcher | undefined;
let proxied: Undici.Dispatcher | undefined;

/** A proxy is often given without its scheme, which curl and Python accept. */
function proxyIn(variable: string): string {
  const value = (process.env[variable.toLowerCase()] || process.env[variable] || '').trim();
  const address = !value || value.includes('://') ? value : `http://${value}`;
  if (!address || (/^https?:/i.test(address) && URL.canParse(address))) return address;
  throw new InputError(`${variable} is not an http or https address. Write it like http://proxy.example.org:3128.`);
}

function dispatcherFor(address: string, { Agent, EnvHttpProxyAgent, Pool }: typeof Undici): Undici.Dispatcher {
  // A proxy cannot reach this machine's own servers, and must not read their keys.
  if (!isOnThisMachine(address)) {
    const proxies = { httpProxy: proxyIn('HTTP_PROXY'), httpsProxy: proxyIn('HTTPS_PROXY') };
    const factory = (origin: string | URL, given: object): Undici.Pool =>
      new Pool(origin, { ...given, ...NO_TIME_LIMITS });
    // Most proxies open a tunnel only for https.
    const options = { ...proxies, factory, proxyTunnel: false };
    if (proxies.httpProxy || proxies.httpsProxy) return (proxied ??= new EnvHttpProxyAgent(options));
  }
  return (direct ??= new Agent(NO_TIME_LIMITS));
}

export const nodeFetch: Fetch = async (address, init) => {
  const undici = await import('undici');
  const response = await undici.fetch(address, {
    ...(init as Undici.RequestInit),
    dispatcher: dispatcherFor(address, undici),
  });
  return response as unknown as Response;
};
