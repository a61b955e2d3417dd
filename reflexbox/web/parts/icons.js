import { svg } from "../core/dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/** Outlines on a grid of 16. */
const PATHS = {
  alert: `${ring(8, 8, 6)}M8 5v3.5M8 11v.01`,
  archive: "M2 3h12v3H2zM3 6v7h10V6M6.5 8.5h3",
  bolt: "M9 1.8L3.5 9h4L7 14.2 12.5 7h-4z",
  bell: "M4 11V7a4 4 0 0 1 8 0v4l1.2 1.5H2.8zM6.8 14.3h2.4",
  box: "M8 1.8l5.5 3v6.4l-5.5 3-5.5-3V4.8zM2.5 4.8L8 7.8l5.5-3M8 7.8v6.4",
  bug: "M5 6h6v4.5a3 3 0 0 1-6 0zM6 6V4.5a2 2 0 0 1 4 0V6M2 9h3M11 9h3M2.8 4.8L5 6.5M13.2 4.8L11 6.5M2.8 13.2l2.4-1.7M13.2 13.2l-2.4-1.7",
  chat: "M2.5 3h11v8H7l-3 2.5V11H2.5z",
  check: "M3 8.5l3.2 3L13 4.5",
  chevron: "M6 4l4 4-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  data: "M3 4c0-2.4 10-2.4 10 0v8c0 2.4-10 2.4-10 0zM3 4c0 2.4 10 2.4 10 0M3 8c0 2.4 10 2.4 10 0",
  diff: "M8 2.5v7M4.5 6h7M4.5 13h7",
  down: "M8 3v10M4 9l4 4 4-4",
  download: "M8 2.5v8M4.8 7.5L8 10.5l3.2-3M3 13.5h10",
  edit: "M3 13l.6-3 7-7L13 5.4l-7 7z",
  eye: `M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8z${ring(8, 8, 1.8)}`,
  file: "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
  flame:
    "M8.3 1.8c.4 3 4.2 4.3 4.2 8a4.5 4.5 0 0 1-9 0c0-1.6.8-2.7 1.7-3.6.2 1 .6 1.6 1.2 1.9-.3-2.5.4-4.8 1.9-6.3z",
  folder: "M2 3.5h4l1.5 2H14v7H2z",
  fork: `${ring(4, 3.5, 1.5)}${ring(12, 3.5, 1.5)}${ring(8, 12.5, 1.5)}M4 5v1a2 2 0 0 0 2 2h4a2 2 0 0 0 2-2V5M8 8v3`,
  into: `M8 2v7M5 6.2L8 9l3-2.8${ring(8, 13, 1)}`,
  keys: "M1.5 4h13v8h-13zM4.5 6.7v.01M8 6.7v.01M11.5 6.7v.01M5.5 9.5h5",
  leave: "M6.5 2.5H3v11h3.5M7 8h7M11 5l3 3-3 3",
  logs: "M2.5 4h11M2.5 8h11M2.5 12h7",
  moon: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z",
  out: `M8 9V2M5 4.8L8 2l3 2.8${ring(8, 13, 1)}`,
  over: `M2.3 8.5a6 6 0 0 1 11-1.5M13.7 3.3v4h-4${ring(8, 12, 1)}`,
  pause: "M5.5 3.5v9M10.5 3.5v9",
  person: `${ring(8, 5, 2.6)}M2.8 13.8a5.2 4.6 0 0 1 10.4 0`,
  play: "M4.5 3l8.5 5-8.5 5z",
  plus: "M8 3v10M3 8h10",
  power: "M8 2v6M4.7 4.2a5.2 5.2 0 1 0 6.6 0",
  pulse: "M1.5 8.5h3L6.5 3l3 10 2-4.5h3",
  restart: "M13.2 9a5.3 5.3 0 1 1-1.3-4.6L13.5 6M13.5 2.5V6H10",
  review: "M8 1.8l5 1.8v4.2c0 3-2 5.2-5 6.4-3-1.2-5-3.4-5-6.4V3.6zM5.8 8l1.6 1.6 2.8-3.2",
  search: `${ring(7, 7, 4.5)}M10.5 10.5L14 14`,
  settings: `M2 4.5h7M12.5 4.5H14M2 11.5h1.5M7 11.5h7${ring(10.75, 4.5, 1.75)}${ring(5.25, 11.5, 1.75)}`,
  shell: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  spark: "M8 2l1.6 4.4L14 8l-4.4 1.6L8 14l-1.6-4.4L2 8l4.4-1.6z",
  stop: "M4 4h8v8H4z",
  trace: "M2.5 3.5h6M5 6.5h8.5M5 9.5h6M2.5 12.5h5",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9",
  undo: "M5.5 3L2.5 6l3 3M2.5 6h7a3.5 3.5 0 0 1 0 7H7",
  up: "M8 13V3M4 7l4-4 4 4",
};

export function icon(name) {
  const attributes = { viewBox: "0 0 16 16", class: `icon icon-${name}`, "aria-hidden": true };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}
