/** GYMLET_ENV_URL, which gives again the values of an `env.url` that no file may hold. */
import { InputError } from '../core/errors.ts';
import { addressesSetAside, withoutSecrets } from '../core/secrets.ts';

export const envUrlsOfVariable = (): string[] => process.env.GYMLET_ENV_URL?.match(/\S+/g) ?? [];

/** The whole addresses of OpenEnv servers, which a run's config holds with their values hidden. */
export function envUrlVariable(): { GYMLET_ENV_URL: string } {
  const named = envUrlsOfVariable();
  const known = named.map(withoutSecrets);
  const others = addressesSetAside().filter((address) => !known.includes(withoutSecrets(address)));
  const ambiguous = others.map(withoutSecrets).find((stored, i, all) => all.indexOf(stored) < i);
  if (ambiguous) {
    throw new InputError(
      `Two addresses are both stored as ${ambiguous}, so their runs cannot be told apart. Train each with a command of its own, or name the right one in GYMLET_ENV_URL.`,
    );
  }
  return { GYMLET_ENV_URL: [...named, ...others].join(' ') };
}
