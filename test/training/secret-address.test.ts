import fc from 'fast-check';
import { expect, it } from 'vitest';
import { wholeAddress, withoutSecrets } from '../../src/core/secrets.ts';
import { envOf } from '../support/worlds.ts';

const secret = fc.stringMatching(/^[A-Z0-9%/+?]{8,20}={0,2}$/);
const part = fc.tuple(fc.constantFrom('token=', 'a=', 'x-api-key=', ''), secret);

it('stores no value of a query, and gives the whole address back to that address alone', () => {
  const property = fc.property(fc.array(part, { minLength: 1 }), fc.constantFrom('', '/', '/ws'), (parts, path) => {
    const whole = `https://games.example${path}?${parts.map((some) => some.join('')).join('&')}`;
    const { url } = envOf({ name: 'openenv', url: whole });
    expect(parts.filter(([, value]) => url.includes(value.slice(0, 8)))).toEqual([]);
    expect(envOf({ name: 'openenv', url }).url).toBe(url);
    expect(wholeAddress(url)).toBe(whole);
    expect(wholeAddress(withoutSecrets(whole.replace('games', 'other')), [whole])).toBeUndefined();
  });
  fc.assert(property, { seed: 1 });
});
