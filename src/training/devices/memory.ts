/** The answers of earlier checks. A store that is damaged or cannot be written only means checking again. */
import { z } from 'zod';

/** Where a platform keeps one text. Any of its calls may fail. */
export interface TextStore {
  read(): Promise<string | undefined>;
  write(text: string): Promise<void>;
}

/** Raise it when the check changes what it measures. */
const FORMAT = 1;
const MOST_ANSWERS = 200;

const fileSchema = z.object({ format: z.literal(FORMAT), answers: z.array(z.tuple([z.string(), z.unknown()])) });

export class CheckMemory {
  /** `machine` names all that an answer depends on, apart from its question. */
  constructor(
    private readonly store: TextStore,
    private readonly machine: string,
  ) {}

  async recall<T>(question: unknown, schema: z.ZodType<T>): Promise<T | undefined> {
    return schema.safeParse(new Map(await this.#answers()).get(this.#keyOf(question))).data;
  }

  async keep<T>(question: unknown, answer: T): Promise<T> {
    const key = this.#keyOf(question);
    const others = (await this.#answers()).filter(([other]) => other !== key);
    await this.#write([...others, [key, answer]].slice(-MOST_ANSWERS));
    return answer;
  }

  forgetAll(): Promise<void> {
    return this.#write([]);
  }

  #keyOf(question: unknown): string {
    return `${this.machine} ${JSON.stringify(question)}`;
  }

  async #answers(): Promise<[string, unknown][]> {
    try {
      return fileSchema.parse(JSON.parse((await this.store.read()) ?? '')).answers;
    } catch {
      return [];
    }
  }

  async #write(answers: unknown[]): Promise<void> {
    await this.store.write(JSON.stringify({ format: FORMAT, answers })).catch(() => undefined);
  }
}
