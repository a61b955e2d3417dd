export function share(values, matches) {
  return values.length ? values.filter(matches).length / values.length : 0;
}

export function percentile(values, rank) {
  const sorted = [...values].sort();
  const index = Math.ceil((rank / 100) * sorted.length) - 1;
  return sorted[Math.max(index, 0)];
}
