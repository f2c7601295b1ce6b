/** However often the result is called within the wait, `act` is done once, at its end. */
export function soon(milliseconds: number, act: () => void): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => ((isDue = false), act()), milliseconds);
  };
}
