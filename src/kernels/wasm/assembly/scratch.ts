// Threads share the memory, so each instance is given a place of its own to work in. Its parts start at these offsets.

/** A product takes this many steps of its sum at a time, for this many columns. */
export const DEPTH = 256;
export const COLUMNS = 128;
export const EDGE_TILE_AT = 0;
export const STRIP_AT = 128;
export const PANELS_AT = STRIP_AT + 16 * DEPTH;

/** Attention uses the panels' place: a list for each of two queries' scores and their gradients, at the longest context. */
export const SCORE_BYTES = 4 * (8192 + 16);

export let scratch: usize = 0;

export function scratchBytes(): i32 {
  return PANELS_AT + max(4 * DEPTH * COLUMNS, 4 * SCORE_BYTES);
}

export function setScratch(address: usize): void {
  scratch = address;
}
