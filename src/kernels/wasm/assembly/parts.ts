// Which part of a kernel's outputs this thread computes. Every number is summed by one thread in one order, so the
// results do not depend on how many parts there are.
export let part = 0;
export let parts = 1;

export function setPart(index: i32, count: i32): void {
  part = index;
  parts = count;
}

function edge(count: i32, index: i32, multiple: i32): i32 {
  const groups = ((count + multiple - 1) / multiple) as i64;
  return min(count, multiple * (((groups * index) / parts) as i32));
}

/** This part's first of `count` items. Parts begin at multiples of `multiple`. */
export function partStart(count: i32, multiple: i32 = 4): i32 {
  return edge(count, part, multiple);
}

export function partEnd(count: i32, multiple: i32 = 4): i32 {
  return edge(count, part + 1, multiple);
}
