fn kernel(row: i32) {
  if (row >= args.rows) { return; }
  let s = softmax(row, nodes[row]);
  var left = draws[row];
  var chosen = 0;
  for (var i = 0; i < s.count && left >= 0.0; i++) {
    let probability = exp(logprobOf(s, tokenAt(s, i)));
    // If rounding leaves the total short of the draw, the last likely token takes the rest.
    if (probability > 1e-9) { chosen = i; }
    left -= probability;
  }
  tokens[row] = tokenAt(s, chosen);
  draws[row] = logprobOf(s, tokens[row]);
  if (s.listed) { nodes[row] = children[s.first + chosen]; }
}
