fn kernel(column: i32, lane: i32) {
  var part = 0.0;
  for (var row = lane; row < args.rows; row += LANES) {
    let cell = row * args.width + column;
    part += dOut[cell] * x[cell] * scale[row];
  }
  let total = sumLanes(lane, part);
  if (lane == 0) { dWeight[column] += total; }
}
