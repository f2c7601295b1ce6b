/** Finds the answer in a reply that also reasons. */
const BOX = /\\(?:boxed|fbox)\s*\{/g;
const LABEL = /####|<answer>|\banswer\**(?: is\b:?|\s*:)|^A:/gim;

/** What the braces that open just before `from` enclose. Undefined if they never close. */
export function enclosed(text: string, from: number): string | undefined {
  for (let [at, depth] = [from, 1]; at < text.length; at++) {
    if (text[at] === '\\') at++;
    else if (text[at] === '{') depth++;
    else if (text[at] === '}' && --depth === 0) return text.slice(from, at);
  }
}

/** The last box, or the line after the last label, or else the last line. */
export function finalAnswer(reply: string): string {
  const box = [...reply.matchAll(BOX)].at(-1);
  const boxed = box && enclosed(reply, box.index + box[0].length);
  if (boxed !== undefined) return boxed.trim();
  const label = [...reply.matchAll(LABEL)].at(-1);
  const lines = reply
    .slice(label ? label.index + label[0].length : 0)
    .split(/\n|<\/answer>/i)
    .map((line) => line.replaceAll('**', '').trim())
    .filter((line) => /[\p{L}\p{N}]/u.test(line));
  return (label ? lines[0] : lines.at(-1)) ?? '';
}
