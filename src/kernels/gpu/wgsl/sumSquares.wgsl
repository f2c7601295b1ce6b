fn kernel(part: i32) {
  if (part >= args.parts) { return; }
  var total = 0.0;
  for (var i = part; i < args.count; i += args.parts) { total += x[i] * x[i]; }
  partials[part] = total;
}
