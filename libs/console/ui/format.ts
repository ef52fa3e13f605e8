export const DAY_MS = 86_400_000;
export const READERS_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

const counts = new Intl.NumberFormat();
let money = moneyFormat(null);
const percents = new Intl.NumberFormat(undefined, { style: 'percent', minimumFractionDigits: 1 });

export function formatCount(count: number): string {
  return counts.format(count);
}

export function formatCountOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

function moneyFormat(currency: string | null): Intl.NumberFormat {
  const unit = currency === null ? { minimumFractionDigits: 2 } : ({ style: 'currency', currency } as const);
  return new Intl.NumberFormat(undefined, { ...unit, maximumFractionDigits: 6 });
}

/** A deployment has one currency, so it is set once for every amount. */
export function setCurrency(currency: string | null): void {
  money = moneyFormat(currency);
}

/** Exact, because Intl reads a decimal string without making a float of it. */
export function formatMoney(amount: string): string {
  return money.format(amount as Intl.StringNumericLiteral);
}

/** A typed amount as the service writes it, so that the two can be compared. */
export function plainAmount(typed: string): string {
  return typed
    .trim()
    .replace(/^0+(?=\d)/, '')
    .replace(/(\.\d*[1-9])0+$|\.0+$/, '$1');
}

export function formatPercent(share: number | null): string {
  return share === null ? '–' : percents.format(share);
}

export function formatDate(instant: string): string {
  return new Date(instant).toLocaleDateString(undefined, { dateStyle: 'medium' });
}

/** An instant on the reader's own clock. */
export function formatMoment(instant: string): string {
  return formatInZone(instant, READERS_ZONE);
}

/** An instant on the clock of a zone, which it names. */
export function formatInZone(instant: string, timeZone: string): string {
  const date = { year: 'numeric', month: 'short', day: 'numeric' } as const;
  const text = new Date(instant).toLocaleString(undefined, {
    ...date,
    hour: 'numeric',
    minute: '2-digit',
    timeZone,
    timeZoneName: 'short',
  });
  // A time and its zone stay on one line.
  return text.replace(/:.*/, (time) => time.replaceAll(' ', '\u00A0'));
}

/** A date, or an instant as the clock of its own offset showed it, wherever the reader is. */
export function formatWallClock(
  text: string,
  options: Intl.DateTimeFormatOptions = { dateStyle: 'medium' },
): string {
  const clock = new Date(`${text.slice(0, 10)}T${text.slice(11, 19) || '00:00'}Z`);
  return clock.toLocaleString(undefined, { ...options, timeZone: 'UTC' });
}

/** What the clocks of a zone show, as `2027-03-31T09:00:00`. Undefined for an unknown zone. */
export function wallClockIn(timeZone: string, instant: number): string | undefined {
  try {
    return new Date(instant).toLocaleString('sv', { timeZone }).replace(' ', 'T');
  } catch {
    return undefined;
  }
}

export function formatDays(first: string, last: string): string {
  const days = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeZone: 'UTC' });
  const [from, to] = [Date.parse(first), Date.parse(last)];
  // The dates may come from a link that someone has edited.
  return Number.isNaN(from + to) ? `${first} – ${last}` : days.formatRange(from, to);
}

export function isMidnight(instant: string): boolean {
  return /T00:00:00[Z+-]/.test(instant);
}

/** The local date of the last moment before an exclusive end. */
export function lastDayBefore(end: string): string {
  const date = end.slice(0, 10);
  return isMidnight(end) ? new Date(Date.parse(date) - DAY_MS).toISOString().slice(0, 10) : date;
}

export function sentence(text: string): string {
  const trimmed = text.trim();
  return trimmed.charAt(0).toUpperCase() + trimmed.slice(1) + (/[.!?]$/.test(trimmed) ? '' : '.');
}
