/** A run's status, and which commands it allows. Every button that acts on a run asks here. */
import type { StoredRun } from '../../workers/run-store/database.ts';
import type { Pace } from '../../workers/training-session.ts';

/** `change` gives a run more iterations, or another place for a model or a server. */
export const COMMANDS = ['resume', 'step', 'pause', 'stop', 'change', 'delete'] as const;
export type Command = (typeof COMMANDS)[number];

/** What the worker says. `rested` is a pause that has taken effect, and the others end its work on the run. */
export const REPORTS = ['rested', 'stopped', 'finished', 'failed'] as const;
export type Report = (typeof REPORTS)[number];

/** These five have a worker in this tab. */
const PACES = { running: 'run', stepping: 'step', pausing: 'pause', paused: 'pause', stopping: 'stop' } as const;

export type Status = keyof typeof PACES | 'stopped' | 'interrupted' | 'failed' | 'finished' | 'elsewhere' | 'deleted';

export const STATUS_TITLES: Record<Status, string> = {
  running: 'Training',
  stepping: 'Training',
  pausing: 'Pausing',
  paused: 'Paused',
  stopping: 'Stopping',
  stopped: 'Stopped',
  interrupted: 'Interrupted',
  failed: 'Failed',
  finished: 'Finished',
  elsewhere: 'Training in another tab',
  deleted: 'Deleted',
};

const ENDS = { stopped: 'stopped', finished: 'finished', failed: 'failed' } as const;
const UNDER_WAY = { ...ENDS, rested: 'paused', step: 'stepping', stop: 'stopping' } as const;
const HALTED = { resume: 'running', step: 'stepping', change: 'stopped', delete: 'deleted' } as const;

const TRANSITIONS: Record<Status, Partial<Record<Command | Report, Status>>> = {
  running: { ...UNDER_WAY, pause: 'pausing' },
  stepping: { ...UNDER_WAY, pause: 'pausing' },
  pausing: { ...UNDER_WAY, resume: 'running' },
  paused: { ...UNDER_WAY, resume: 'running' },
  stopping: ENDS,
  stopped: HALTED,
  interrupted: HALTED,
  failed: HALTED,
  finished: { change: 'stopped', delete: 'deleted' },
  elsewhere: {},
  deleted: {},
};

export const allows = (status: Status, command: Command): boolean => command in TRANSITIONS[status];

/** What is not allowed changes nothing. */
export const statusAfter = (status: Status, event: Command | Report): Status => TRANSITIONS[status][event] ?? status;

/** What its worker must be told. Undefined where this tab has no worker on the run. */
export const paceOf = (status: Status): Pace | undefined => (PACES as Partial<Record<Status, Pace>>)[status];

/** Of a run that this tab is not training. */
export function storedStatus({ state, fault }: Pick<StoredRun, 'state' | 'fault'>, isLocked: boolean): Status {
  if (isLocked) return 'elsewhere';
  if (state === 'running') return 'interrupted';
  return state === 'stopped' && fault ? 'failed' : state;
}
