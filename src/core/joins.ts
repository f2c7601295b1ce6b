/**
 * A word gets a space before it even after a mark, so that "seven" in quotes is the same token as in a sentence, and a
 * tiny model can copy it. A word joiner says that the space was not there.
 */
export const JOINER = '\u2060';
export const JOINED_SPACE = `${JOINER} `;
/** JavaScript and Hugging Face's tokenizers read it alike. */
export const WORD_AFTER_MARK = String.raw`(?<=[\p{P}\p{S}\n])(?=[\p{L}\p{N}])`;

const PLACES = new RegExp(WORD_AFTER_MARK, 'gu');

export const withJoins = (text: string): string => text.replace(PLACES, JOINED_SPACE);

export const withoutJoins = (text: string): string => text.replaceAll(JOINED_SPACE, '');

/** Text that is pasted from a web page has spaces of other kinds. */
export const ANY_SPACE = String.raw`\p{Zs}`;
const SPACES = new RegExp(ANY_SPACE, 'gu');

/** In lower case with plain spaces. It goes a letter at a time, as Hugging Face's tokenizers do, so a final Σ is no special case. */
export const folded = (text: string): string => text.replaceAll('Σ', 'σ').toLowerCase().replace(SPACES, ' ');
