import { percentile, share } from "./stats.js";

const OBJECTIVES = { errors: 0.25, median: 300 };

export function summarise(probes) {
  const answered = probes.filter((probe) => probe.status < 500);
  const times = answered.map((probe) => probe.ms);
  return {
    errors: share(probes, (probe) => probe.status >= 500),
    median: percentile(times, 50),
    p95: percentile(times, 95),
  };
}

export function health(probes) {
  if (probes.length === 0) return "unknown";
  const { errors, median } = summarise(probes);
  if (errors > OBJECTIVES.errors) return "down";
  return median > OBJECTIVES.median ? "degraded" : "healthy";
}
