import fc from 'fast-check';
import { expect, it } from 'vitest';
import { sameAnswer } from '../../src/envs/questions/same-answer.ts';

const r = String.raw;

it.each([
  ['0.5', r`\frac{1}{2}`],
  ['1/2', r`\dfrac12`],
  [r`So it is $\boxed{\frac{2}{4}}$, as \boxed promised.`, '0.5'],
  ['1 1/2', '1.5'],
  [r`1\frac{1}{2}`, r`\frac32`],
  ['She makes 9 * 2 = $18 every day.', '18'],
  ['First 3, then 4.\n#### 1,000', '1000'],
  ['The answer is **$1,250.00**.\nHope that helps with all 3!', '1250'],
  ['<answer>−7</answer>', '-7'],
  ['So he pays 60*12=$1,720 a year for 3 cars.', '1720'],
  ['3,5', '3.5'],
  ['1.5e3', '1500'],
  ['2 million', '2,000,000'],
  ['50%', '0.5'],
  ['50', r`50\%`],
  ['18 m', '18'],
  ['1.5 km', '1500 meters'],
  ['90 minutes', '1.5 hours'],
  ['15', r`15\mbox{ cm}^2`],
  ['90 degrees', r`90^\circ`],
  ['x = 5', '5'],
  ['5', 'x=5'],
  [r`\sqrt{8}`, r`2\sqrt2`],
  ['(3, pi/2)', r`\left( 3, \frac{\pi}{2} \right)`],
  ['(x+1)^2', 'x^2 + 2x + 1'],
  ['y = 3 + 2x', 'y = 2x + 3'],
  ['-5i + 6', '6 - 5i'],
  ['1 and -2', '-2, 1'],
  [r`1+\sqrt{19}, 1-\sqrt{19}`, r`1 \pm \sqrt{19}`],
  [r`(-\infty, 0.5] \cup (3, \infty)`, r`(-\infty,\frac12]\cup(3,\infty)`],
  [r`\begin{pmatrix} 0.5 \\ 2 \end{pmatrix}`, r`\begin{pmatrix} 1/2 \\ 2 \end{pmatrix}`],
  ['52', '52_8'],
  ['C', r`\text{(C)}`],
  ['Answer: EVELYN', r`\text{Evelyn}`],
])('takes %j for %j', (reply, expected) => {
  expect(sameAnswer(reply, expected)).toBe(true);
});

it.each([
  ['', '0'],
  ['0.33', r`\frac13`],
  ['-18', '18'],
  ['180', '18'],
  ['1000000001', '1000000000'],
  ['It is 18, or rather 19', '18'],
  ['17, 18, 19', '18'],
  ['9 * 2', '18'],
  [r`\sqrt{18}`, '18'],
  [r`18\pi`, '18'],
  ['2x + 18', '18'],
  ['5x - 7y = 0', '0'],
  ['5 cm', '5 m'],
  ['5 kg', '5 hours'],
  ['(2, 1)', '(1, 2)'],
  ['[1, 2)', '(1, 2)'],
  ['1, 1', '1, 2'],
  ['x + y', '2x'],
  ['seat', r`\text{east}`],
  [r`\boxed{18} no, \boxed{19}`, '18'],
])('does not take %j for %j', (reply, expected) => {
  expect(sameAnswer(reply, expected)).toBe(false);
});

it('takes any spelling of a fraction for that fraction alone', () => {
  const whole = fc.integer({ min: 1, max: 999 });
  fc.assert(
    fc.property(whole, whole, whole, (a, b, k) => {
      expect(sameAnswer(`It is ${a * k}/${b * k} of a cup.`, r`\frac{${a}}{${b}}`)).toBe(true);
      expect(sameAnswer(r`\boxed{\frac{${a + 1}}{${b}}}`, `${a}/${b}`)).toBe(false);
    }),
  );
});

it('copes with any heap of symbols', () => {
  const piece = fc.constantFrom(
    ...r`\frac \sqrt \pm \boxed{ \cup { } ( ) [ ] , ; = ^ - 1 0 . x \ cm %`.split(' '),
    ' ',
  );
  const text = fc.array(piece, { maxLength: 300, size: 'large' }).map((pieces) => pieces.join(''));
  fc.assert(
    fc.property(text, text, (a, b) => typeof sameAnswer(a, b) === 'boolean'),
    { numRuns: 500 },
  );
});
