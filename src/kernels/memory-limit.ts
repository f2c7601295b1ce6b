/** No browser says how much a tab may hold, and finding out by trying would end the tab. */

/** About where iOS ends a tab, whatever the phone has. */
const IOS_BYTES = 1e9;
/** A browser may round any larger memory down to this many GiB. */
const REPORTED_AT_MOST = 8;

interface Browser {
  userAgent?: string;
  platform?: string;
  /** In GiB. Only Chromium has it. */
  deviceMemory?: number;
}

export function browserMemoryLimit(browser: Browser | undefined = globalThis.navigator): number {
  const { userAgent = '', platform = '', deviceMemory = Infinity } = browser ?? {};
  if (/iPhone|iPad|iPod/.test(`${userAgent} ${platform}`)) return IOS_BYTES;
  // The system and the browser need the other half.
  return deviceMemory < REPORTED_AT_MOST ? (deviceMemory * 2 ** 30) / 2 : Infinity;
}
