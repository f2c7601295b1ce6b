/** Something a person gave us cannot be used. The message names the cause and the remedy. */
export class InputError extends Error {
  override name = 'InputError';
}

/** The input was fine, but the run cannot go on: a lost device, a loss that is not finite. */
export class RunError extends Error {
  override name = 'RunError';
}

/** A new device can go on from the last checkpoint. */
export class DeviceLost extends RunError {
  constructor(
    message: string,
    readonly reason: string,
  ) {
    super(message);
  }
}

export function notFinite(what: string): RunError {
  return new RunError(`${what} is not finite: training has diverged. Train again with a lower learning rate.`);
}

/** Emscripten throws plain objects. */
export function messageOf(error: unknown): string {
  return String((error as Partial<Error> | undefined)?.message ?? error);
}

/** `fetch` says only that it failed, and keeps the reason aside. */
export function causeOf(error: unknown): string {
  return messageOf((error instanceof Error && error.cause) || error) || messageOf(error);
}

/** Quotes untrusted text for a message: short, on one line, and free of terminal control codes. */
export function quote(text: string, longest = 60): string {
  return JSON.stringify(text.length > longest ? `${text.slice(0, longest)}…` : text);
}
