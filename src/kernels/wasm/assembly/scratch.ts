// Threads share the memory, so each instance is given a place of its own to work in. Its parts start at these offsets.
export const PANEL_AT = 0;
export const EDGE_TILE_AT = 8192;
export const SCORES_AT = EDGE_TILE_AT + 128;
// Room for one query's scores at the longest context that a model may have, and a vector past it.
const SCORE_BYTES = 4 * (8192 + 16);
export const D_SCORES_AT = SCORES_AT + SCORE_BYTES;

export let scratch: usize = 0;

export function scratchBytes(): i32 {
  return D_SCORES_AT + SCORE_BYTES;
}

export function setScratch(address: usize): void {
  scratch = address;
}
