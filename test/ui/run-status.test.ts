import fc from 'fast-check';
import { expect, it } from 'vitest';
import {
  allows,
  COMMANDS,
  paceOf,
  REPORTS,
  STATUS_TITLES,
  statusAfter,
  storedStatus,
} from '../../src/ui/state/run-status.ts';

const STATUSES = Object.keys(STATUS_TITLES);
const anyStatus = fc.constantFrom(...STATUSES);
const anyEvents = fc.array(fc.constantFrom(...COMMANDS, ...REPORTS), { maxLength: 40 });
const after = (status, ...events) => events.reduce(statusAfter, status);

it.each([
  ['running', 'step pause stop'],
  ['pausing', 'resume step stop'],
  ['paused', 'resume step stop'],
  ['stopping', ''],
  ['stopped', 'resume step change delete'],
  ['interrupted', 'resume step change delete'],
  ['failed', 'resume step change delete'],
  ['finished', 'change delete'],
  ['elsewhere', ''],
  ['deleted', ''],
])('a run that is %s allows: %s', (status, commands) => {
  expect(COMMANDS.filter((command) => allows(status, command)).join(' ')).toBe(commands);
});

it('steps a stopped run and pauses it again, and lets a finished one go on only after a change', () => {
  expect(after('stopped', 'step', 'rested')).toBe('paused');
  expect(after('finished', 'resume')).toBe('finished');
  expect(after('finished', 'change', 'resume')).toBe('running');
  expect(after('running', 'stop', 'rested', 'resume')).toBe('stopping');
});

it('takes a worker only on resume or step, lets go only when the worker ends, and deletes no run that has one', () => {
  fc.assert(
    fc.property(anyStatus, anyEvents, (first, events) => {
      events.reduce((status, event) => {
        const next = statusAfter(status, event);
        if (!paceOf(status) && paceOf(next)) expect(['resume', 'step']).toContain(event);
        if (paceOf(status) && !paceOf(next)) expect(next).toBe(event);
        if (paceOf(status)) expect(next).not.toBe('deleted');
        if (COMMANDS.includes(event) && !allows(status, event)) expect(next).toBe(status);
        if (REPORTS.includes(event) && !paceOf(status)) expect(next).toBe(status);
        return next;
      }, first);
    }),
  );
});

it('can always bring a run that this tab trains to a halt', () => {
  for (const status of STATUSES.filter(paceOf)) {
    expect(paceOf(after(status, 'stop'))).toBe('stop');
    for (const ending of ['stopped', 'finished', 'failed']) expect(after(status, ending)).toBe(ending);
  }
});

it('reads a stored run’s status from its entry and its lock', () => {
  expect(storedStatus({ state: 'running' }, true)).toBe('elsewhere');
  expect(storedStatus({ state: 'running' }, false)).toBe('interrupted');
  expect(storedStatus({ state: 'stopped', fault: 'No server.' }, false)).toBe('failed');
  expect(storedStatus({ state: 'finished', fault: 'No server.' }, false)).toBe('finished');
});
