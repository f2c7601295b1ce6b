/** A scripted player, written as the sequence of its actions. */
import type { Player } from '../core/env.ts';

/** It holds the latest observation whenever the script goes on. */
export type Seen = Parameters<Player>[0];
export type Script = Generator<string, void>;

/** `idle` stands in for an action that is not admissible, and follows the script's end. Else the first one does. */
export function playerOf(write: (seen: Seen) => Script, idle: string): Player {
  const seen: Seen = { text: '', actions: [] };
  let script: Script | undefined;
  return ({ text, actions }) => {
    Object.assign(seen, { text, actions });
    const { value } = (script ??= write(seen)).next();
    return [value, idle].find((action) => actions.includes(action!)) ?? actions[0];
  };
}
