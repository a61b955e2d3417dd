import { svg } from "../core/dom.js";

const [WIDTH, HEIGHT] = [100, 30];

/** One metric of some samples as a filled line, from zero up to `top`. It stretches to its box. */
export function chart(samples, metric, top) {
  const [first, last] = [samples[0].time, samples.at(-1).time];
  const x = (time) => (WIDTH * (time - first)) / (last - first || 1);
  const y = (sample) => HEIGHT - 0.5 - ((HEIGHT - 1) * sample[metric]) / top;
  const points = samples.map((sample) => `${x(sample.time).toFixed(2)} ${y(sample).toFixed(2)}`);
  const line = `M${points.join("L")}H${WIDTH}`;
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": true },
    svg("path", { class: "area", d: `${line}V${HEIGHT}H0z` }),
    svg("path", { d: line }),
  );
}
