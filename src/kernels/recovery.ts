/** Which device to try next when a GPU fails in the middle of a run. */
import { DeviceLost } from '../core/errors.ts';
import type { DeviceChoice } from './adapter.ts';

/** In a row, with no progress between them. */
const MAX_LOSSES = 2;
/** In multiplications. No watchdog objects to so little, and less would only slow a run down. */
const LEAST_SUBMISSION_WORK = 2 ** 26;

export class GpuFailure extends DeviceLost {
  /** Without the remedy, for when the run goes on by itself. */
  readonly summary: string;

  /** `lostWork` is the heaviest submission of a device that was lost. Any other failure would only happen again. */
  constructor(
    cause: string,
    readonly lostWork?: number,
  ) {
    const reason = cause.trim().split('\n')[0].replace(/\.$/, '').slice(0, 300) || 'the driver gave no reason';
    const summary = `The GPU ${lostWork === undefined ? 'failed' : 'was lost'} (${reason}).`;
    super(`${summary} Close other programs that use it and try again, or choose the device "cpu".`, reason);
    this.summary = summary;
  }
}

export const describeFallback = (reason: string): string => `The GPU failed (${reason}), so this runs on the CPU.`;

export interface DevicePlan {
  choice: DeviceChoice;
  /** The most in one submission to a GPU, in multiplications. */
  submissionWork?: number;
  /** Why the GPU has been given up. */
  gpuFailure?: string;
}

export type DeviceRequest = DeviceChoice | DevicePlan;

/** A lost GPU gets half the work at a time, in case a watchdog ended it. `auto` leaves one that keeps failing for the CPU. */
export class GpuRecovery {
  #losses = 0;
  #lessons: Omit<DevicePlan, 'choice'> = {};

  /** `asked` is the person's own choice. */
  constructor(private readonly asked: DeviceChoice) {}

  /** For the next attempt, which without any failure would use `choice`. */
  plan(choice: DeviceChoice): DevicePlan {
    return { choice, ...this.#lessons };
  }

  noteProgress(): void {
    this.#losses = 0;
  }

  /** Whether to go on from the last checkpoint, on the device of a new plan. */
  accepts(error: unknown): error is GpuFailure {
    if (!(error instanceof GpuFailure)) return false;
    if (error.lostWork !== undefined && this.#losses++ < MAX_LOSSES) {
      this.#lessons = { submissionWork: Math.max(LEAST_SUBMISSION_WORK, error.lostWork / 2) };
      return true;
    }
    if (this.asked !== 'auto') return false;
    this.#lessons = { gpuFailure: error.reason };
    return true;
  }
}
