/** A config in the fragment of an address, which no server sees. */
import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import { checkFormat, parseJson, validate } from '../../core/parse.ts';
import { transformed } from '../../core/streams.ts';
import { parseConfig, type Config } from './config.ts';

const FORMAT = 1;
const MAX_CHARACTERS = 60_000;
const MAX_BYTES = 2 ** 20;
const SOURCE = 'The link';

export interface Link {
  /** It only labels the config, which is whole, so that a change to a preset changes no link. */
  preset: string;
  config: Config;
  /** For a class: the paths of the only settings to show. */
  controls?: string[];
  /** The environment's settings that held the sender's files, which the link does not carry. */
  omitted?: string[];
}

const linkSchema = z.object({
  format: z.literal(FORMAT),
  preset: z.string().max(100),
  config: z.looseObject({}),
  controls: z.array(z.string().max(100)).max(200).optional(),
  omitted: z.array(z.string().max(100)).max(20).optional(),
});

export async function encodeLink(link: Link): Promise<string> {
  const json = new TextEncoder().encode(JSON.stringify({ format: FORMAT, ...link }));
  const packed = json.length <= MAX_BYTES && (await transformed(json, new CompressionStream('deflate-raw')));
  const text = packed && btoa(Array.from(packed, (byte) => String.fromCharCode(byte)).join(''));
  if (!text || text.length > MAX_CHARACTERS) {
    throw new InputError(
      'These settings, with their code or files, are too large for a link. Export a run, and send that.',
    );
  }
  return text.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

export async function decodeLink(text: string): Promise<Link> {
  const tooLarge = new InputError(`${SOURCE} is larger than any that Gymlet makes. Ask for it again.`);
  if (text.length > MAX_CHARACTERS) throw tooLarge;
  let bytes: Uint8Array;
  try {
    // Mail programs break long lines, and sentences end in punctuation.
    const packed = atob(
      text
        .replace(/\s|[.,;:!)>]+$/g, '')
        .replaceAll('-', '+')
        .replaceAll('_', '/'),
    );
    const codes = Uint8Array.from(packed, (character) => character.charCodeAt(0));
    bytes = await transformed(codes, new DecompressionStream('deflate-raw'), MAX_BYTES);
  } catch (cause) {
    throw new InputError(`${SOURCE} is cut short or damaged. Copy all of it again.`, { cause });
  }
  if (bytes.length > MAX_BYTES) throw tooLarge;
  const json = parseJson(new TextDecoder().decode(bytes), SOURCE);
  checkFormat(json, FORMAT, SOURCE);
  const { preset, config, controls, omitted } = validate(linkSchema, json, SOURCE);
  return { preset, controls, omitted, config: parseConfig(config, SOURCE) };
}
