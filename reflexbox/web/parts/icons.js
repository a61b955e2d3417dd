const SVG = "http://www.w3.org/2000/svg";
const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/** Outlines on a grid of 16. */
const PATHS = {
  alert: `${ring(8, 8, 6)}M8 5v3.5M8 11v.01`,
  archive: "M2 3h12v3H2zM3 6v7h10V6M6.5 8.5h3",
  box: "M8 1.8l5.5 3v6.4l-5.5 3-5.5-3V4.8zM2.5 4.8L8 7.8l5.5-3M8 7.8v6.4",
  chat: "M2.5 3h11v8H7l-3 2.5V11H2.5z",
  check: "M3 8.5l3.2 3L13 4.5",
  chevron: "M6 4l4 4-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  down: "M8 3v10M4 9l4 4 4-4",
  file: "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
  folder: "M2 3.5h4l1.5 2H14v7H2z",
  keys: "M1.5 4h13v8h-13zM4.5 6.7v.01M8 6.7v.01M11.5 6.7v.01M5.5 9.5h5",
  leave: "M6.5 2.5H3v11h3.5M7 8h7M11 5l3 3-3 3",
  logs: "M2.5 4h11M2.5 8h11M2.5 12h7",
  moon: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z",
  play: "M4.5 3l8.5 5-8.5 5z",
  plus: "M8 3v10M3 8h10",
  power: "M8 2v6M4.7 4.2a5.2 5.2 0 1 0 6.6 0",
  restart: "M13.2 9a5.3 5.3 0 1 1-1.3-4.6L13.5 6M13.5 2.5V6H10",
  search: `${ring(7, 7, 4.5)}M10.5 10.5L14 14`,
  settings: `M2 4.5h7M12.5 4.5H14M2 11.5h1.5M7 11.5h7${ring(10.75, 4.5, 1.75)}${ring(5.25, 11.5, 1.75)}`,
  shell: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  spark: "M8 2l1.6 4.4L14 8l-4.4 1.6L8 14l-1.6-4.4L2 8l4.4-1.6z",
  stop: "M4 4h8v8H4z",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9",
  up: "M8 13V3M4 7l4-4 4 4",
};

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
