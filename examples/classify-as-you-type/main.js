// Run `node train.mjs` in this folder, or put your own model.zip here, and then `npx vite`.
import { load } from 'gymlet';
import modelUrl from './model.zip?url';

const input = document.querySelector('input');
const list = document.querySelector('ol');

const model = await load(await (await fetch(modelUrl)).blob());
input.disabled = false;

input.addEventListener('input', async () => {
  const text = input.value;
  const { probabilities = {} } = text.trim() ? await model.ask(text) : {};
  if (text !== input.value) return;
  const likeliest = Object.entries(probabilities).sort((a, b) => b[1] - a[1]);
  const items = likeliest.slice(0, 3).map(([label, probability]) => {
    const item = document.createElement('li');
    item.textContent = `${label}: ${Math.round(100 * probability)}%`;
    return item;
  });
  list.replaceChildren(...items);
});
