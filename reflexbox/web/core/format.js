const clockFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const dateFormat = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});

export const clock = (seconds) => clockFormat.format(seconds * 1000);
export const date = (seconds) => dateFormat.format(seconds * 1000);
export const day = (seconds) =>
  new Date(seconds * 1000).toLocaleDateString(undefined, { dateStyle: "medium" });
export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;
/** Short facts on one line, without those that are missing. */
export const dotted = (...facts) => facts.filter(Boolean).join(" · ");
export const dollars = (amount) => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;

export function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} kB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}
