import { keepConnected, readEvents } from "./streams.js";

const KEPT = 150;

/** `least` is the lowest top of a chart, so that an idle app's noise stays flat. */
export const METRICS = {
  cpu: { title: "CPU", unit: "%", least: 10 },
  memory: { title: "Memory", unit: " MB", least: 10 },
  threads: { title: "Threads", unit: "", least: 4 },
  files: { title: "Open files", unit: "", least: 4 },
};

export const amount = (metric, value) => `${Math.round(value).toLocaleString()}${METRICS[metric].unit}`;
export const peak = (samples, metric) => Math.max(...samples.map((sample) => sample[metric]));
export const ceiling = (samples, metric) => Math.max(METRICS[metric].least, peak(samples, metric) * 1.15);

/** A map of each session's recent samples, kept current until `signal` aborts. Calls `onNews(sessionId)`. */
export function followSamples(signal, onNews) {
  const histories = new Map();
  function onData({ session_id: id, samples }) {
    const earlier = (histories.get(id) ?? []).filter(({ time }) => time < samples[0].time);
    histories.set(id, [...earlier, ...samples].slice(-KEPT));
    onNews(id);
  }
  const connect = async (signal) => {
    await readEvents("/samples", { signal, onData });
    throw new Error("The server hung up.");
  };
  keepConnected(connect, signal, () => {});
  return histories;
}
