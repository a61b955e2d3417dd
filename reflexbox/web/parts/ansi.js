import { h } from "../core/dom.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal escapes are what this reads
export const ESCAPES = /\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\x07\x1b]*(?:\x07|\x1b\\)?|[ -/]*[0-~])/g;
const SWITCHES = {
  1: { fontWeight: "700" },
  2: { opacity: "0.7" },
  3: { fontStyle: "italic" },
  4: { textDecoration: "underline" },
  9: { textDecoration: "line-through" },
  22: { fontWeight: "", opacity: "" },
  23: { fontStyle: "" },
  24: { textDecoration: "" },
  29: { textDecoration: "" },
  39: { color: "" },
  49: { backgroundColor: "" },
};

function indexed(index) {
  if (index < 16) return `var(--ansi-${index % 8})`;
  if (index > 231) return `rgb(${Array(3).fill((index - 232) * 10 + 8)})`;
  const levels = [36, 6, 1].map((unit) => Math.floor((index - 16) / unit) % 6);
  return `rgb(${levels.map((level) => level && 55 + level * 40)})`;
}

/** Apps choose colours for a terminal that they cannot see, so each is brought in line with the theme. */
function paint(colour, background) {
  if (background) return { backgroundColor: `color-mix(in srgb, ${colour} 25%, transparent)` };
  return { color: `oklch(from ${colour} clamp(var(--darkest-ink), l, var(--lightest-ink)) c h)` };
}

function restyled(before, parameters) {
  let style = { ...before };
  const codes = parameters.replaceAll("::", ":").split(/[;:]/).map(Number);
  while (codes.length) {
    const code = codes.shift();
    const tens = Math.floor(code / 10);
    if (code === 0) style = {};
    else if (code in SWITCHES) Object.assign(style, SWITCHES[code]);
    else if (code === 38 || code === 48) {
      const colour = codes.shift() === 5 ? indexed(codes.shift()) : `rgb(${codes.splice(0, 3)})`;
      Object.assign(style, paint(colour, code === 48));
    } else if ([3, 4, 9, 10].includes(tens)) Object.assign(style, paint(indexed(code % 10), tens % 3 === 1));
  }
  return style;
}

/** Text with its colours as styled spans. Every other escape is dropped. `decorate` makes a piece's nodes. */
export function ansi(text, decorate = (piece) => piece) {
  const nodes = [];
  let style = {};
  let from = 0;
  const add = (to) => {
    if (to <= from) return;
    const content = decorate(text.slice(from, to));
    const node = Object.keys(style).length ? h("span", {}, content) : content;
    if (node !== content) Object.assign(node.style, style);
    nodes.push(node);
  };
  for (const match of text.matchAll(ESCAPES)) {
    add(match.index);
    from = match.index + match[0].length;
    if (match[2] === "m") style = restyled(style, match[1]);
  }
  add(text.length);
  return nodes;
}
