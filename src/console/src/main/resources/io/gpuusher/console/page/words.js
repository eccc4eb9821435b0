// Formats numbers, times and lists for display.
import { h } from "./dom.js";

export const number = (value) => value.toLocaleString("en-US");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

export function duration(seconds) {
  if (seconds < 120) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 2 * 3600) return `${Math.round(seconds / 60)} min`;
  if (seconds < 2 * 86400) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

/** Returns the time that has passed since an ISO timestamp, such as "3 h". */
export const since = (time) => duration((Date.now() - Date.parse(time)) / 1000);

export const gib = (mib) => `${number(Math.round(mib / 102.4) / 10)} GiB`;

/** Lists the items in `shown` with commas, and says how many of `total` are left out. */
export const some = (shown, total) =>
  h("span", { class: "names" },
    shown.map((item, at) => [at > 0 && ", ", item]),
    total > shown.length && ` and ${number(total - shown.length)} more`);

/** Whether every word of `query` is in one of `texts`. */
export function matches(query, ...texts) {
  const all = texts.join(" ").toLowerCase();
  return (query ?? "").toLowerCase().split(/\s+/).every((word) => all.includes(word));
}
