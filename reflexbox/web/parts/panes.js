import { h } from "../core/dom.js";

const STEP = 24;
const CLOSES_BELOW = 80;

/**
 * The edge of a pane, by which it is dragged or moved with the arrows. Enter or a double click closes the pane, and
 * opens it again. `frame` gets its size as `--NAME`, and `data-no-NAME` while it is closed. `side` is where the pane lies.
 */
export function paneEdge(name, label, frame, pane, side) {
  const key = `reflexbox.pane.${name}`;
  const [upright, sign] = [side !== "bottom", side === "left" ? 1 : -1];
  const edge = h("div.edge", {
    role: "separator",
    tabindex: 0,
    title: `Drag to resize ${label}. Double-click to close or open it`,
    "aria-label": `The size of ${label}`,
    "aria-orientation": upright ? "vertical" : "horizontal",
    "data-pane": name,
  });
  const extent = (element) => (upright ? element.offsetWidth : element.offsetHeight);
  let { size, closed } = JSON.parse(localStorage.getItem(key)) ?? {};

  function draw() {
    frame.toggleAttribute(`data-no-${name}`, Boolean(closed));
    if (size) frame.style.setProperty(`--${name}`, `min(${size}px, 70${upright ? "%" : "dvh"})`);
    edge.ariaValueNow = closed ? 0 : (size ?? null);
    localStorage.setItem(key, JSON.stringify({ size, closed }));
  }

  function resize(wanted) {
    closed = wanted < CLOSES_BELOW;
    if (!closed) size = Math.round(Math.min(wanted, extent(frame) * 0.75));
    draw();
  }

  function toggle() {
    closed = !closed;
    draw();
  }

  edge.onpointerdown = (down) => {
    const [from, place] = [closed ? 0 : extent(pane), (event) => (upright ? event.clientX : event.clientY)];
    down.preventDefault();
    edge.setPointerCapture(down.pointerId);
    edge.onpointermove = (move) => resize(from + sign * (place(move) - place(down)));
  };
  edge.onlostpointercapture = () => {
    edge.onpointermove = null;
  };
  edge.ondblclick = toggle;
  edge.onkeydown = (event) => {
    const step = { ArrowLeft: -STEP, ArrowUp: -STEP, ArrowRight: STEP, ArrowDown: STEP }[event.key];
    if (event.key === "Enter" || (step && closed)) toggle();
    else if (step) resize(extent(pane) + sign * step);
    else return;
    event.preventDefault();
  };
  draw();
  return Object.assign(edge, { open: () => closed && toggle(), toggle });
}
