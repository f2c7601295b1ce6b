const HALF = HEAD_SIZE / 2;

fn kernel(pair: i32) {
  let i = pair % HALF;
  let head = (pair / HALF) % args.heads;
  let row = pair / (HALF * args.heads);
  if (row >= args.rows) { return; }
  let angle = positions[row] * HEAD_SIZE + i;
  let cosine = angles[angle];
  let sine = args.direction * angles[angle + HALF];
  let low = row * args.stride + head * HEAD_SIZE + i;
  let a = x[low];
  let b = x[low + HALF];
  x[low] = a * cosine - b * sine;
  x[low + HALF] = b * cosine + a * sine;
}
