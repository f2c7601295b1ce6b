fn kernel(index: i32) {
  let i = index % HALF;
  let head = (index / HALF) % (args.heads + args.kvHeads);
  let row = index / (HALF * (args.heads + args.kvHeads));
  if (row >= args.rows) { return; }
  let low = (row * (args.heads + 2 * args.kvHeads) + head) * HEAD_SIZE + i;
  let pair = rotated(vec2f(qkv[low], qkv[low + HALF]), row, i, args.direction);
  qkv[low] = pair.x;
  qkv[low + HALF] = pair.y;
}
