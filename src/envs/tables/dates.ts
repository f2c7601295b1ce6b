/** Such as 2026-03-01, 2026-03-01 09:30 or 09:30:15. A spreadsheet stores a time of day as a date before 1900. */
export function dateText(date: Date): string {
  const [day, time] = new Date(Math.round(date.getTime() / 1000) * 1000).toISOString().split(/[T.]/);
  const clock = time.replace(/:00$/, '');
  if (/^1899-12-3[01]$/.test(day)) return clock;
  return time === '00:00:00' ? day : `${day} ${clock}`;
}
