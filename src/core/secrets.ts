/** Replaces a secret that a server has repeated: as it is, or as JSON or an address would spell it. */
export function hidingSecret(text: string, secret: string): string {
  if (!secret) return text;
  const escaped = JSON.stringify(secret).slice(1, -1);
  const spellings = [escaped.replaceAll('/', '\\/'), escaped, encodeURIComponent(secret), secret];
  return [...new Set(spellings)].reduce((hidden, spelling) => hidden.replaceAll(spelling, '[key]'), text);
}
