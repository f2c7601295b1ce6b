/**
 * Where GYMLET_API_KEY may go. A config, a run or an archive can come from anybody, so an address inside one never counts.
 * The addresses are those in GYMLET_CHAT_URL, to which a command adds its own, so that the processes it starts know them.
 */
import type { Credentials } from '../models/chat/chat-server.ts';
import { DEFAULT_CHAT_URL, serverAddress } from '../models/chat/settings.ts';
import type { Config } from '../training/config/config.ts';
import { valueAt, withSettings, type Change } from '../training/config/edits.ts';

const listedAddresses = (): string[] => (process.env.GYMLET_CHAT_URL ?? '').split(/\s+/).filter(Boolean);

/** The address that a person's own `changes` chose for `config`, if they chose one. */
function addressNamedBy(changes: readonly Change[], { chat }: Config): string | undefined {
  const ownChanges = changes.filter(([path]) => /^chat(\.|$)/.test(path));
  const given = withSettings({}, ownChanges);
  // Choosing a server, and naming none anywhere, chooses the default one.
  const takesDefault =
    valueAt(given, 'chat.provider') !== undefined && chat.url === DEFAULT_CHAT_URL && listedAddresses().length === 0;
  return valueAt(given, 'chat.url') !== undefined || takesDefault ? serverAddress(chat.url) : undefined;
}

/** `changes` are the command's own, and `config` is what they led to. */
export function allowKeyAtNamedAddress(changes: readonly Change[], config: Config): void {
  const address = addressNamedBy(changes, config);
  if (address) process.env.GYMLET_CHAT_URL = [...new Set([...listedAddresses(), address])].join(' ');
}

/** `named` is an address that the library's caller chose. */
export function credentialsFor(url: string, named?: string): Credentials {
  const key = process.env.GYMLET_API_KEY;
  const allowed = [...listedAddresses(), named ?? ''].filter((address) => URL.canParse(address)).map(serverAddress);
  if (allowed.includes(serverAddress(url))) return { key, remedy: 'Set GYMLET_API_KEY to its key.' };
  if (!key) return { remedy: 'Set GYMLET_API_KEY to its key, and GYMLET_CHAT_URL to its address.' };
  return {
    isWithheld: true,
    remedy:
      'GYMLET_API_KEY is not sent there, because neither --set chat.url nor GYMLET_CHAT_URL names it. ' +
      'If you trust that server with the key, set GYMLET_CHAT_URL to its address.',
  };
}
