// An item is one head of one query. Items that read the same keys and values go two at a time.
import { dotRows, mixRows, mixRowsTwice, prefetchRows, spreadRowsTwice } from './listed-rows';
import { part, partEnd, parts, partStart } from './parts';
import { PANELS_AT, SCORE_BYTES, scratch } from './scratch';
import { at, dot, exp4, fourAt, intAt, sumLanes } from './vectors';

/** Of the first or the second item of a pair. */
function scoresOf(second: i32): usize {
  return scratch + PANELS_AT + second * SCORE_BYTES;
}

function slopesOf(second: i32): usize {
  return scoresOf(2 + second);
}

/** The query after the last that has the list of keys of query `first`. */
function sequenceEnd(spans: usize, first: i32, queries: i32): i32 {
  let end = first + 1;
  while (end < queries && intAt(spans, 3 * end + 1) == intAt(spans, 3 * first + 1)) end++;
  return end;
}

/** The query at which part `index` begins, where each part has about as many keys to read. */
function queryAt(spans: usize, queries: i32, index: i32): i32 {
  if (index == 0 || index == parts) return index ? queries : 0;
  let total: i64 = 0;
  for (let query = 0; query < queries; query++) total += intAt(spans, 3 * query + 2);
  let query = 0;
  for (let left = (total * index) / parts; left > 0; query++) left -= intAt(spans, 3 * query + 2);
  return query;
}

function clear(weights: usize, from: i32, to: i32): void {
  for (let j = from; j < to; j++) store<f32>(at(weights, j), 0);
}

/** Turns scores into probabilities, and returns their log-sum-exp. */
function softmax(scores: usize, count: i32): f32 {
  v128.store(at(scores, count), f32x4.splat(-1e30));
  let top = fourAt(scores, 0);
  for (let j = 4; j < count; j += 4) top = f32x4.pmax(top, fourAt(scores, j));
  top = f32x4.pmax(top, f32x4.shuffle(top, top, 2, 3, 0, 1));
  top = f32x4.pmax(top, f32x4.shuffle(top, top, 1, 0, 3, 2));
  let totals = f32x4.splat(0);
  for (let j = 0; j < count; j += 4) {
    const weights = inline.always(exp4(f32x4.sub(fourAt(scores, j), top)));
    v128.store(at(scores, j), weights);
    totals = f32x4.add(totals, weights);
  }
  const total = sumLanes(totals);
  const share = f32x4.splat(1 / total);
  for (let j = 0; j < count; j += 4) v128.store(at(scores, j), f32x4.mul(fourAt(scores, j), share));
  return f32x4.extract_lane(top, 0) + Mathf.log(total);
}

export function attention(
  qkv: usize,
  keys: usize,
  tables: usize,
  out: usize,
  logSumExp: usize,
  keyStride: i32,
  spansAt: i32,
  queries: i32,
  _blocksAt: i32,
  _blocks: i32,
  heads: i32,
  kvHeads: i32,
  headSize: i32,
): void {
  const spans = at(tables, spansAt);
  const sharing = heads / kvHeads;
  const kvWidth = kvHeads * headSize;
  const stride = heads * headSize + 2 * kvWidth;
  const scale: f32 = 1 / sqrt<f32>(headSize as f32);
  const step = 4 * keyStride;
  const firstKey = at(keys, keyStride - 2 * kvWidth);
  const last = queryAt(spans, queries, part + 1);
  // One sequence at a time, so that its keys come from memory once and serve all the heads.
  for (let first = queryAt(spans, queries, part); first < last; first = sequenceEnd(spans, first, last)) {
    const end = sequenceEnd(spans, first, last);
    const list = at(tables, intAt(spans, 3 * first + 1));
    store<i32>(scratch, prefetchRows(firstKey, list, step, intAt(spans, 3 * end - 1), 2 * kvWidth));
    for (let kvHead = 0; kvHead < kvHeads; kvHead++) {
      const key = at(firstKey, kvHead * headSize);
      const value = at(key, kvWidth);
      let waitingOut: usize = 0;
      let waitingCount = 0;
      for (let query = first; query < end; query++) {
        const count = intAt(spans, 3 * query + 2);
        for (let head = kvHead * sharing; head < (kvHead + 1) * sharing; head++) {
          const scores = scoresOf(waitingOut ? 1 : 0);
          const own = at(out, (query * heads + head) * headSize);
          const q = at(qkv, intAt(spans, 3 * query) * stride + head * headSize);
          dotRows(scores, q, key, list, step, count, headSize, scale);
          store<f32>(at(logSumExp, query * heads + head), softmax(scores, count));
          if (waitingOut) {
            clear(scoresOf(0), waitingCount, count);
            mixRowsTwice(waitingOut, own, scoresOf(0), scores, value, list, step, count, headSize);
          }
          waitingOut = waitingOut ? 0 : own;
          waitingCount = count;
        }
      }
      if (waitingOut) mixRows(waitingOut, scoresOf(0), value, list, step, waitingCount, headSize);
    }
  }
}

/** Sequences share keys, so a thread takes whole key heads. It adds to them as it visits each query, and needs no ranges. */
export function attentionBackward(
  qkv: usize,
  tables: usize,
  attended: usize,
  logSumExp: usize,
  dOut: usize,
  dQkv: usize,
  _rows: i32,
  _rangesAt: i32,
  spansAt: i32,
  queries: i32,
  _blocksAt: i32,
  _blocks: i32,
  heads: i32,
  kvHeads: i32,
  headSize: i32,
): void {
  const spans = at(tables, spansAt);
  const sharing = heads / kvHeads;
  const kvWidth = kvHeads * headSize;
  const stride = heads * headSize + 2 * kvWidth;
  const scale: f32 = 1 / sqrt<f32>(headSize as f32);
  const step = 4 * stride;
  for (let first = 0; first < queries; first = sequenceEnd(spans, first, queries)) {
    const end = sequenceEnd(spans, first, queries);
    const list = at(tables, intAt(spans, 3 * first + 1));
    for (let kvHead = partStart(kvHeads, 1); kvHead < partEnd(kvHeads, 1); kvHead++) {
      const k = (heads + kvHead) * headSize;
      const v = k + kvWidth;
      const items = (end - first) * sharing;
      let earlierQ = 0;
      let earlierIncoming: usize = 0;
      let earlierCount = 0;
      for (let item = 0; item < items; item++) {
        const query = first + item / sharing;
        const head = kvHead * sharing + (item % sharing);
        const q = intAt(spans, 3 * query) * stride + head * headSize;
        const count = intAt(spans, 3 * query + 2);
        const index = query * heads + head;
        const incoming = at(dOut, index * headSize);
        const scores = scoresOf(item & 1);
        const slopes = slopesOf(item & 1);

        dotRows(scores, at(qkv, q), at(qkv, k), list, step, count, headSize, scale);
        dotRows(slopes, incoming, at(qkv, v), list, step, count, headSize, scale);
        const normaliser = v128.load32_splat(at(logSumExp, index));
        const expected = f32x4.splat(scale * dot(incoming, at(attended, index * headSize), headSize));
        for (let j = 0; j < count; j += 4) {
          const probabilities = inline.always(exp4(f32x4.sub(fourAt(scores, j), normaliser)));
          v128.store(at(scores, j), probabilities);
          v128.store(at(slopes, j), f32x4.mul(probabilities, f32x4.sub(fourAt(slopes, j), expected)));
        }

        if (item & 1) {
          clear(scoresOf(0), earlierCount, count);
          clear(slopesOf(0), earlierCount, count);
          mixRowsTwice(at(dQkv, earlierQ), at(dQkv, q), slopesOf(0), slopes, at(qkv, k), list, step, count, headSize);
        } else {
          earlierQ = q;
          earlierIncoming = incoming;
          earlierCount = count;
          if (item + 1 < items) continue;
          // The last item has no partner, and is paired with itself at a weight of zero.
          clear(scoresOf(1), 0, count);
          clear(slopesOf(1), 0, count);
          mixRows(at(dQkv, q), slopes, at(qkv, k), list, step, count, headSize);
        }
        spreadRowsTwice(
          at(qkv, earlierQ),
          at(qkv, q),
          slopesOf(0),
          slopesOf(1),
          at(dQkv, k),
          list,
          step,
          count,
          headSize,
        );
        spreadRowsTwice(earlierIncoming, incoming, scoresOf(0), scoresOf(1), at(dQkv, v), list, step, count, headSize);
      }
    }
  }
}
