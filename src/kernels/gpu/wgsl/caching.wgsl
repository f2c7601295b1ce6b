// Rotates a pair of a query or a key, and caches a pair of a key or a value. Returns what qkv should hold.
fn rotateAndCache(given: vec2f, row: i32, head: i32, i: i32) -> vec2f {
  var pair = given;
  if (head < args.heads + args.kvHeads) { pair = rotated(given, row, i, 1.0); }
  if (head >= args.heads) {
    let low = (tables[2 * row + 1] * 2 * args.kvHeads + head - args.heads) * HEAD_SIZE + i;
    cache[low] = pair.x;
    cache[low + HALF] = pair.y;
  }
  return pair;
}
