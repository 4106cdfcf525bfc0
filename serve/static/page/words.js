// Times and numbers as people read them. The service writes times in the site's zone, so the browser's plays no part.
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

export const day = (iso) => `${Number(iso.slice(8, 10))} ${MONTHS[iso.slice(5, 7) - 1]}`;
export const date = (iso) => `${day(iso)} ${iso.slice(0, 4)}`;
export const clock = (iso) => iso.slice(11, 19);
export const when = (iso) => `${day(iso)}, ${iso.slice(11, 16)}`;
export const fullTime = (iso) => `${date(iso)}, ${iso.slice(11, 16)}`;
export const utc = (moment) => new Date(moment).toISOString();
export const daysAfter = (iso, days) => utc(Date.parse(iso.slice(0, 10)) + days * DAY).slice(0, 10);

/** A function that writes a moment as the clocks of a zone show it, like 2026-03-02T09:00:00. */
export function wallClock(timeZone) {
  const format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
  return (moment) => format.format(moment).replace(" ", "T");
}

/** Rounded down, so that 14 minutes and 59 seconds never reads as a rule's 15. */
export function duration(seconds) {
  if (seconds > 0 && seconds < 1) return "under 1 s";
  const [hours, minutes, rest] = [seconds / 3600, (seconds % 3600) / 60, seconds % 60].map(Math.floor);
  if (hours) return `${number(hours)} h${minutes && hours < 100 ? ` ${minutes} min` : ""}`;
  return minutes ? `${minutes} min${rest ? ` ${rest} s` : ""}` : `${rest} s`;
}

export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const people = (value) => count(value, "person", "people");
export const percent = (share) => `${Math.round(100 * share)}%`;
export const some = (names, most = 3) =>
  names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
export const matches = (name, search = "") => name.toLowerCase().includes(search.trim().toLowerCase());
export const byName = new Intl.Collator("en", { numeric: true }).compare;
