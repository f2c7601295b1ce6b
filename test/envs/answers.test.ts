import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { wordsOf } from '../../src/core/words.ts';
import { compareFields } from '../../src/envs/answers/json-fields.ts';
import { isMathsAnswer, sameValue } from '../../src/envs/answers/same-value.ts';
import { containsText, overlap, sameText } from '../../src/envs/answers/words.ts';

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
  [r`\boxed{28}`, r`28 \text{ cm}^{2}`],
  ['28 square centimetres', r`28 \text{ cm}^{2}`],
  ['280,000 cm²', '28 m^2'],
  ['36 km/h', '10 m/s'],
  ['1 hour 30 minutes', '90 minutes'],
  ['50 cents', '$0.50'],
  ['18 dollars', r`\$18`],
  ['5 red apples', '5 apples'],
  ['The answer is 39. I checked it twice.', '39'],
  ['It is 39. I checked it twice.\nHope that helps!', '39'],
  ['The answer is 45, not 54.', '45'],
  ['It is not 54 but 45.', '45'],
  ['The answer is 42!', '42'],
  ['The answer is 54, because 108 / 2 is just that.', '54'],
  ['Half of 108 is 54.', '54'],
  ['580 / 110 = 5.27, so she needs 6 bags.', '6'],
  ['#### Final answer\n42', '42'],
  ['#### Step 1\nAdd 3 and 4.\nThat makes 7.', '7'],
  [r`\boxed{42}. This answer is correct.`, '42'],
  ['The answer is 54. Wait, let me check: 6 * 9 = 54.', '54'],
  [r`<think>Perhaps \boxed{42}. No.</think> The answer is 48.`, '48'],
  [r`<answer>\boxed{48}</answer>`, '48'],
  ['Answer: negative 8', '-8'],
  ['Answer: twenty-one', '21'],
  ['答案是 17。', '17'],
  ['答案是十七。', '17'],
  ['一共有17个梨。', '17'],
  [r`\boxed{17个}`, '17'],
  ['答案是3万', '30000'],
  ['Die Antwort lautet 17.', '17'],
  ['Ответ: 17 груш', '17'],
  ['الجواب هو ١٧', '17'],
  ['उत्तर १७ है।', '17'],
  ['答えは１７です。', '17'],
  ['정답은 17입니다.', '17'],
  ['คำตอบคือ ๑๗', '17'],
  ['**x**2 + 1**', 'x^2+1'],
  ['{1, 2}', r`\{2, 1\}`],
  ['3 + 4 => 7 ✅', '7'],
  ['5 N', '5'],
  ['2 kJ', '2000 joules'],
  ['12 m/s', r`12\ \mathrm{m\,s^{-1}}`],
  ['3 hours and 20 minutes', '200 minutes'],
  ['25 = x^2 + y^2', 'x^2+y^2=25'],
  ['Η απάντηση είναι 17.', '17'],
  ['Il y a 17 poires.', '17'],
  ['1.234,5', '1234.5'],
  ['1 000 000', '1000000'],
  [r`0.\overline{3}`, r`\frac13`],
  ['1/3', '0.3333333333333333'],
  ['18,446,744,073,709,551,616', '18446744073709551616'],
  ['18446744073709551616', '2^{64}'],
  [r`The roots are \boxed{-4} and \boxed{5}.`, '5, -4'],
  ['x = -4 or x = 5', '5, -4'],
  ['x_1 = -4, x_2 = 5', '5, -4'],
  [r`\boxed{(6, 4)}`, '(a,b)=(6,4)'],
  ['b = 4 and a = 6', '(a,b)=(6,4)'],
  ['b = 4, a = 6', '(6, 4)'],
  [r`$y = \boxed{2}$ and $x = \boxed{7}$`, 'x=7, y=2'],
  ['x is 7 and y is 2', 'x=7, y=2'],
  [r`\boxed{x >= 7}`, r`x \geq 7`],
  [r`\boxed{x \ge 7}`, r`x \geq 7`],
  ['7 ≤ x', r`x \geq 7`],
  [r`[7, \infty)`, r`x \geq 7`],
  [r`-2 \le x \le 7`, r`x \in [-2,7]`],
  ['x > 1 and x < 2', '1 < x < 2'],
  ['x > 4 or x < -6', r`x < -6 \text{ or } x > 4`],
  [r`(-\infty,-6) \cup (4,\infty)`, r`x < -6 \text{ or } x > 4`],
  ['2x - y + 3 = 0', 'y = 2x + 3'],
  ['-10x + 14y = 8', '5x - 7y + 4 = 0'],
  ['ab + 2a + 5b + 10', '(a+5)(b+2)'],
  [r`\frac{\cos x}{\sin x}`, r`\cot x`],
  [r`\sqrt{2} \approx 1.41`, r`\sqrt2`],
  ['1/2, or 0.5', '0.5'],
  ['28', 'It goes 7 * 4 = 28 km.\n#### 28'],
  ['28', 'It goes 7 * 4 = 28 km.'],
  ['The answer is Apollo 11.', 'Apollo 11'],
])('takes %j for %j', (reply, expected) => {
  expect(sameValue(reply, expected)).toBe(true);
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
  [r`\boxed{95 \text{ cm}^{2}}`, r`28 \text{ cm}^{2}`],
  ['28 cm', r`28 \text{ cm}^{2}`],
  ['60 km', '60 km/h'],
  ['€5', '$5'],
  ['20 °F', '20 °C'],
  ['5 pears', '5 apples'],
  ['5 Mm', '5 mm'],
  [r`10^{20}+\sqrt2`, r`10^{20}+\sqrt3`],
  ['5 green apples', '5 red apples'],
  ['5 km south', '5 km north'],
  ['4:30 pm', '4:30 am'],
  ['52_9', '52_8'],
  ['0.5%', '50%'],
  ...[
    'The answer is 45, not 54.',
    'The answer is not 54.',
    "It isn't 54.",
    "I don't think the answer is 54.",
    'The wrong answer is 54.',
    '54 is wrong.',
    '54 (wrong)',
    r`It is not \boxed{54}.`,
    r`\boxed{54} is incorrect.`,
    r`\boxed{53 \text{ or possibly } 54}`,
    r`\boxed{54} or 55`,
    r`\boxed{53} or \boxed{54}`,
    '<answer>53</answer><answer>54</answer>',
    'The answer is 54 or 55.',
    '54 apples or 55 apples',
    '53 or 54',
    '53 54',
    '53/54',
    '53 to 54',
    'between 53 and 54',
    'Either 53\nor 54',
    'Maybe 54',
    'Maybe the answer is 54.',
    'Is it 54?',
    'The answer is 54. No, wait, it is 45.',
    'The answer is 54. Or maybe 55.',
    r`\boxed{54}. That is wrong.`,
    r`\boxed{54}. Hm, the answer is 45.`,
    r`<think>\boxed{54}</think> The answer is 42.`,
    r`<think>It is \boxed{54}`,
    'Answer: negative 54',
    'minus 54',
    r`\boxed{54!}`,
    'Answer: 54!',
    r`\boxed{n <= 54}`,
    r`\boxed{\pm 54}`,
    r`\boxed{54xy}`,
    r`\boxed{54m}`,
    r`\boxed{\lfloor x \rfloor 54}`,
    '54k',
    '54 M',
    '54 divided by two',
    'The answer is anything but 54.',
    r`\boxed{54} million`,
    r`It is $-\boxed{54}$.`,
    '54+',
    '3x = 54',
    '54 million',
    '54 squared',
    '54 and a half',
    '54 or more',
    'more than 54',
    'at least 54',
    'half of 54',
    'the square root of 54',
    '108 minus 54',
    '答案不是54。',
    '答案是负54',
    '答案是54万',
    '可能是54',
    '54ではありません。',
    'Die Antwort ist nicht 54.',
    'La respuesta no es 54.',
    'Ответ: 45, а не 54',
    'Vastaus on 45 eikä 54',
  ].map((reply) => [reply, '54']),
  [r`\boxed{18446744073709551615}`, '18446744073709551616'],
  ['18446744073709551615', '2^{64}'],
  [r`\boxed{x < 2 \text{ or } x > 4}`, r`x < -6 \text{ or } x > 4`],
  ['x > 4', r`x < -6 \text{ or } x > 4`],
  ['x < -6 and x > 4', r`x < -6 \text{ or } x > 4`],
  [r`\boxed{x=2, y=7}`, 'x=7, y=2'],
  ['(2, 7)', 'x=7, y=2'],
  ['(4, 6)', '(a,b)=(6,4)'],
  ['y = 5', 'x = 5'],
  ['2x = 10', 'x = 5'],
  ['x > 7', r`x \geq 7`],
  ['x <= 7', r`x \geq 7`],
  ['7', r`x \geq 7`],
  ['2x - 6 >= 8', r`x \geq 7`],
  ['x + y > 3', 'x + y < 3'],
  ['5', '5, -4'],
  ['|x| + 1', 'x + 1'],
  ['11', 'Apollo 11'],
  ['5', 'at least 5'],
  ['2018', '2024-01-05'],
  ['-10', '10-20'],
])('does not take %j for %j', (reply, expected) => {
  expect(sameValue(reply, expected)).toBe(false);
});

it.each([
  ['After 3 days he has 18 apples.', '18', 'He picks 6 apples a day for 3 days.', true],
  ['He has 18 apples after 3 days.', '3', 'He picks 6 apples a day for 3 days.', false],
  ['The answer is 6, and some say 18.', '18', 'He picks 6 apples a day for 3 days.', false],
  ['7 dozen', '7', 'How many dozens are 84 eggs?', true],
  ['7 dozen', '7', 'How many eggs are left?', false],
  ['(x+1)^2', 'x^2+2x+1', 'Expand $(x + 1)^2$.', false],
  [r`\sqrt{8}`, r`2\sqrt2`, r`Simplify $\sqrt{8}$.`, false],
  ['3, 2, 1', '1, 2, 3', 'Sort 2, 3, 1.', false],
  ['108/2', '54', 'What is 108/2?', false],
  ['1.5 km', '1500 m', 'Give 1.5 km in metres.', false],
  ['0.5', '1/2', 'Write 0.5 as a fraction.', false],
  ['1/2', '1/2', 'Which is larger, 1/2 or 1/3?', true],
])('reads %j for %j beside the problem %j', (reply, key, problem, isRight) => {
  expect(sameValue(reply, key, problem)).toBe(isRight);
});

it('tells maths from text that has digits', () => {
  const maths = ['12', '-0.5', '$1,200', '5 apples', r`\frac{\pi}{2}`, 'n < 10', 'So 2 * 6 = 12.\n#### 12', '(1, 2)'];
  const texts = [
    'Paris',
    'B',
    'B-',
    'C++',
    'Apollo 11',
    'room 12',
    '12 Monkeys',
    '2 tbsp sugar',
    '3, 1, 2',
    'Roses are red.\nWe are 2',
    '2024-01-05',
    '007',
    '1.2.3',
    'one',
    'and/or',
    'x-ray',
    '5 May 2020',
    '<=50K',
  ];
  expect([...maths, ...texts].filter((key) => isMathsAnswer(key))).toEqual(maths);
});

it.each([
  [
    'The Eiffel Tower',
    ['eiffel tower.', 'It is tall.\nAnswer: Eiffel Tower', 'The answer is the Eiffel Tower. It is tall.'],
    ['Eiffel Tower, Paris', 'not the Eiffel Tower', ''],
  ],
  [
    'B',
    ['b', '(B)', '<answer>B</answer>', r`\boxed{\text{B}}`, '<think>A?</think>B.'],
    ['<answer>A, B</answer>', 'A B', 'A or B', 'B-', 'B+', 'Maybe the answer is B'],
  ],
  ['Vitamin A', ['vitamin a'], ['Vitamin']],
  ['$5', ['$5.'], ['€5', '5', '$50']],
  ['n < 10', ['n<10'], ['n > 10', 'n <= 10', 'n 10']],
  ['>50K', ['>50k'], ['<=50K', '50K']],
  ['1,250.75', ['1250.75'], ['1,250', '125075', '-1250.75']],
  ['[1, 2)', ['[1,2)'], ['(1, 2)']],
  ['3/4', ['3 / 4'], ['3:4', '3-4', '3 4']],
  ['x - y', ['x-y'], ['x * y', 'x / y', 'x y']],
  ['USA', ['U.S.A.', '*USA*', '**USA**'], ['USA*']],
  ['C++', ['c++'], ['C', 'C#']],
  ['St. Louis', ['The answer is St. Louis.'], ['St.']],
  ['well-known', ['Well known'], ['well']],
  ['大熊猫', ['大熊猫。', '答案是大熊猫。'], ['熊猫', '答案不是大熊猫']],
  ['👍', ['👍'], ['👎']],
])('as text, %j is earned by %j and not by %j', (key, right, wrong) => {
  expect([...right, ...wrong].filter((reply) => sameText(reply, key))).toEqual(right);
});

it.each([
  [
    '500',
    ['There are 500.', 'It holds 500 ml, not more.'],
    ['There are 2,500.', '500.5', '-500', 'It is not 500.', '<think>500</think> 5'],
  ],
  ['spam', ['It is spam.'], ['It is not spam.', 'Maybe spam', 'spammer']],
  ['not spam', ['It is not spam.'], ['It is spam.']],
  ['大熊猫', ['它是大熊猫。'], ['它是小熊猫。', '它不是大熊猫。']],
  ['แมว', ['ฉันเห็นแมววันนี้'], ['ฉันเห็นหมา']],
])('%j is contained in %j and not in %j', (key, right, wrong) => {
  expect([...right, ...wrong].filter((reply) => containsText(reply, key))).toEqual(right);
});

it('counts and overlaps words in a script without spaces', () => {
  expect(overlap('它是大熊猫。', '大熊猫')).toBeCloseTo(0.75);
  expect(wordsOf('这种动物住在山里每天都要吃很多很多竹子'.repeat(6)).length).toBeGreaterThan(40);
  expect(wordsOf('It’s a well-known fact.')).toHaveLength(4);
});

it.each([
  ['{"to": "Rome", "from": "Oslo", "n": 2.0}', 1, []],
  ['Here:\n```json\n{"from": "oslo", "to": "Rome", "n": 2}\n```', 1, []],
  ['{"from": "Rome", "to": "Oslo", "n": 2}', 1 / 3, ['from', 'to']],
  ['{"from": "Oslo", "to": "Rome", "n": "2"}', 2 / 3, ['n']],
  ['{"from": "Oslo", "to": "Rome", "n": 2, "via": "Bern"}', 3 / 4, ['via']],
  ['{"from": "Bern", "from": "Oslo", "to": "Rome", "n": 2}', 0, []],
  ['['.repeat(19_000), 0, []],
])('compares the fields of JSON (%#)', (reply, share, wrong) => {
  expect(compareFields(reply, '{"from": "Oslo", "to": "Rome", "n": 2}')).toEqual({
    share: expect.closeTo(share),
    wrong,
  });
});

describe('for any answer', () => {
  const whole = fc.oneof(fc.bigInt({ min: -999n, max: 9999n }), fc.bigInt({ min: -(10n ** 40n), max: 10n ** 40n }));
  const FORMS = [
    (n) => `${n}`,
    (n) => n.toLocaleString('en'),
    (n) => `${n}.25`,
    (n) => r`\frac{${n}}{7}`,
    (n) => r`${n} \text{ cm}^{2}`,
    (n) => `${n} km/h`,
    (n) => `x = ${n}`,
    (n) => r`x \geq ${n}`,
    (n) => `(${n}, 3)`,
    (n) => `x = ${n}, y = 1`,
    (n) => r`x < ${n} \text{ or } x > 0.5`,
    (n) => `3x^2 + (${n})x`,
  ];
  const FRAMES = [
    (text) => text,
    (text) => r`Adding 3 and 4 gives 7, so it is $\boxed{${text}}$.`,
    (text) => `The answer is ${text}. I checked it twice.`,
    (text) => r`<think>Perhaps \boxed{0.1}.</think>` + `\n<answer>${text}</answer>`,
    (text) => `First 12.\n#### ${text}`,
    (text) => `答案是${text}。`,
  ];
  const [form, frame] = [FORMS, FRAMES].map((some) => fc.constantFrom(...some));

  it('a value earns its own key in any frame, and a changed one never does', () => {
    const change = fc.bigInt({ min: -20n, max: 20n }).filter(Boolean);
    fc.assert(
      fc.property(whole, change, form, frame, (n, by, write, say) => {
        expect(sameValue(say(write(n)), write(n))).toBe(true);
        expect(sameValue(say(write(n + by)), write(n))).toBe(false);
      }),
      { numRuns: 1000 },
    );
  });

  it('a value that is denied, or is one of two, earns nothing', () => {
    const doubt = fc.constantFrom(
      (a) => `The answer is not ${a}.`,
      (a, b) => `The answer is ${b}, not ${a}.`,
      (a, b) => r`\boxed{${a}} or \boxed{${b}}`,
      (a, b) => `Answer: ${b} or maybe ${a}`,
      (a, b) => r`<think>\boxed{${a}}</think> ${b}`,
    );
    fc.assert(
      fc.property(whole, form, doubt, (n, write, say) => !sameValue(say(write(n), write(n + 1n)), write(n))),
      { numRuns: 500 },
    );
  });

  it('any text earns itself, by every comparison', () => {
    const text = fc.string({ unit: 'grapheme', minLength: 1 }).filter((some) => some.trim());
    fc.assert(
      fc.property(
        text,
        (key) => sameValue(key, key) && sameText(key, key) && containsText(key, key) && overlap(key, key) === 1,
      ),
    );
  });

  it('text with another number or sign earns nothing', () => {
    const sign = fc.constantFrom('', '-', '<', '>', '<=', '$', '€', '+');
    const [word, amount] = [
      fc.constantFrom('', 'n ', 'Vitamin ', '温度'),
      fc.tuple(sign, fc.nat()).map((both) => both.join('')),
    ];
    fc.assert(
      fc.property(
        word,
        amount,
        amount,
        (before, a, b) => sameText(`<answer>${before}${a}</answer>`, before + b) === (a === b),
      ),
      { numRuns: 500 },
    );
  });

  it('JSON earns itself in any order of its keys, and not with a changed field', () => {
    const record = fc.dictionary(
      fc.stringMatching(/^[a-z]{1,6}$/),
      fc.oneof(fc.integer(), fc.stringMatching(/^[\w ]*$/), fc.array(fc.boolean())),
      { minKeys: 1 },
    );
    fc.assert(
      fc.property(record, (fields) => {
        const [key, entries] = [JSON.stringify(fields), Object.entries(fields)];
        expect(compareFields(JSON.stringify(Object.fromEntries(entries.toReversed()), null, 2), key).share).toBe(1);
        expect(compareFields(JSON.stringify({ ...fields, [entries[0][0]]: 0.5 }), key).wrong).toEqual([entries[0][0]]);
      }),
    );
  });
});

it('takes any spelling of a fraction for that fraction alone', () => {
  const whole = fc.integer({ min: 1, max: 999 });
  fc.assert(
    fc.property(whole, whole, whole, (a, b, k) => {
      expect(sameValue(`It is ${a * k}/${b * k} of a cup.`, r`\frac{${a}}{${b}}`)).toBe(true);
      expect(sameValue(r`\boxed{\frac{${a + 1}}{${b}}}`, `${a}/${b}`)).toBe(false);
    }),
  );
});

it('copes with any heap of symbols', () => {
  const piece = fc.constantFrom(
    ...r`\frac \sqrt \pm \boxed{ \cup { } ( ) [ ] , ; = ^ - 1 0 . x \ cm % < \in | ! _ \log \{ \} and million $ 99`.split(
      ' ',
    ),
    ' ',
  );
  const text = fc.array(piece, { maxLength: 300, size: 'large' }).map((pieces) => pieces.join(''));
  fc.assert(
    fc.property(text, text, (a, b) => typeof sameValue(a, b) === 'boolean'),
    { numRuns: 500 },
  );
});
