/** HTTP has no connection to tie an episode to, so a request names one by its `episode_id`, or means the latest. */
import { quote } from '../../core/errors.ts';
import { checked, ProtocolError, resetSchema, type Reply } from './protocol.ts';
import { Session, type ServedEnv } from './session.ts';

export class HttpEpisodes {
  /** By the id that their reset gave, or null. The one that was used longest ago comes first. */
  readonly #sessions = new Map<string | null, Session>();
  #latest: Session;

  constructor(
    private readonly served: ServedEnv,
    private readonly maxEpisodes: number,
  ) {
    this.#latest = new Session(served);
    this.#sessions.set(null, this.#latest);
  }

  reset(request: unknown): Promise<Reply> {
    const id = checked(resetSchema, request ?? {}).episode_id ?? null;
    const session = this.#sessions.get(id) ?? this.#vacated() ?? new Session(this.served);
    this.#touch(id, session);
    this.#latest = session;
    return session.inTurn(() => session.reset(request));
  }

  step(action: unknown, id?: string): Promise<Reply> {
    const session = this.#find(id);
    return session.inTurn(() => session.step(action, id));
  }

  state(id?: string): Session['state'] {
    return this.#find(id).state;
  }

  close(): void {
    for (const session of this.#sessions.values()) session.close();
  }

  #touch(id: string | null, session: Session): void {
    this.#sessions.delete(id);
    this.#sessions.set(id, session);
  }

  #find(id?: string): Session {
    if (id === undefined) return this.#latest;
    for (const [key, session] of this.#sessions) {
      if (key !== id && session.state.episode_id !== id) continue;
      this.#touch(key, session);
      return session;
    }
    throw new ProtocolError('EXECUTION_ERROR', `There is no episode ${quote(id)} any more. Send reset first.`);
  }

  /** An environment can be costly to open, so one whose episode is over is used again. At the limit, the oldest is. */
  #vacated(): Session | undefined {
    const entries = [...this.#sessions];
    const isFull = entries.length >= this.maxEpisodes;
    const entry = entries.find(([, session]) => session.isIdle) ?? (isFull ? entries[0] : undefined);
    if (entry) this.#sessions.delete(entry[0]);
    return entry?.[1];
  }
}
