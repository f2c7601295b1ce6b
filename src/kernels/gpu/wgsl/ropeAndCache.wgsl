fn kernel(index: i32) {
  let perRow = args.heads + 2 * args.kvHeads;
  let row = index / (HALF * perRow);
  if (row >= args.rows) { return; }
  let low = index / HALF * HEAD_SIZE + index % HALF;
  let pair = rotateAndCache(vec2f(qkv[low], qkv[low + HALF]), row, (index / HALF) % perRow, index % HALF);
  qkv[low] = pair.x;
  qkv[low + HALF] = pair.y;
}
