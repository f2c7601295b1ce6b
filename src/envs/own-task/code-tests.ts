/** Scores JavaScript by a task's tests, in a sandbox of its own. */
import { parse } from 'acorn';
import type { RunScript } from '../../core/env.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import type { Question } from '../questions/set.ts';
import type { Mark } from './settings.ts';

const PASSED = 'passed';

/** A part of Node's `assert`. The built-in objects are frozen first, so that a solution cannot rig the comparisons. */
const HARNESS = `
  const builtIn = [Object, Array, JSON, Math, Number, String].map(Object.freeze);
  const show = (value) => { try { return JSON.stringify(value) ?? String(value); } catch { return String(value); } };
  const plain = (value) => (value instanceof Map || value instanceof Set ? [...value] : value instanceof Date ? +value : value);
  function isDeep(one, other) {
    const a = plain(one), b = plain(other);
    if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a === b || (a !== a && b !== b);
    const keys = builtIn[0].keys(a);
    if (builtIn[1].isArray(a) !== builtIn[1].isArray(b) || keys.length !== builtIn[0].keys(b).length) return false;
    for (let i = 0; i < keys.length; i++) if (!(keys[i] in b) || !isDeep(a[keys[i]], b[keys[i]])) return false;
    return true;
  }
  const assert = (holds, message) => { if (!holds) throw new Error(message ?? 'an assertion failed'); };
  const by = (test, word) => (a, b, message) => test(a, b) || assert(false, message ?? show(a) + word + show(b));
  const throws = (act) => { try { act(); } catch { return; } assert(false, 'nothing was thrown'); };
  Object.freeze(Object.assign(assert, {
    ok: assert, strict: assert, throws,
    equal: by((a, b) => a == b, ' is not '), strictEqual: by(Object.is, ' is not '),
    notEqual: by((a, b) => a != b, ' is '), notStrictEqual: by((a, b) => a !== b, ' is '),
    deepEqual: by(isDeep, ' is not '), deepStrictEqual: by(isDeep, ' is not '),
  }));
  const given = () => [assert, { assert, log() {}, error() {} }, () => assert, ...builtIn];`;

const GIVEN = 'assert, console, require, Object, Array, JSON, Math, Number, String';

const withoutModules = (code: string): string =>
  code.replace(/^[ \t]*export (default )?/gm, '').replace(/^[ \t]*import .*['"](node:)?assert(\/strict)?['"];?/gm, '');

/** Each must be a program by itself, or it could close the harness's brackets or return before the tests. */
function syntaxFault(code: string): string | undefined {
  try {
    parse(code, { ecmaVersion: 2023, allowHashBang: false });
  } catch (error) {
    return messageOf(error);
  }
}

export async function runTests(
  written: string,
  { row, tests: given = '' }: Question,
  runScript: RunScript,
): Promise<Mark> {
  const [code, tests] = [written, given].map(withoutModules);
  const [inCode, inTests] = [code, tests].map(syntaxFault);
  if (inTests) {
    throw new InputError(`The tests in row ${row} are not JavaScript: ${inTests}. Mend them, or remove the row.`);
  }
  if (inCode) return { paid: 0, remark: inCode };
  // The solution's scope holds neither the harness nor its verdict.
  const script = `
const solved = function (console, module, exports) { {\n${code}\n;return function (${GIVEN}) { {\n${tests}\n} }; } };
function answer() {${HARNESS}
  const tools = given();
  try {
    solved({ log() {}, error() {} }, {}, {})(tools[0], tools[1], tools[2], tools[3], tools[4], tools[5], tools[6], tools[7], tools[8]);
    return '${PASSED}';
  } catch (error) {
    return 'failed: ' + (error instanceof Error ? error.message : show(error));
  }
}
function rejected(reason) {
  return 'failed: ' + (reason instanceof Error ? reason.message : 'a promise was rejected');
}`;
  const verdict = await runScript(script);
  if (verdict === PASSED) return { paid: 1 };
  return {
    paid: 0,
    remark: verdict?.replace(/^failed: /, '').slice(0, 200) ?? 'stopped for taking too long, or too much memory',
  };
}
