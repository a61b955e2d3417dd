const STATIONS = ["central", "harbour", "airport"];

function clock(minute) {
  return [Math.floor(minute / 60), minute % 60].map((part) => String(part).padStart(2, "0")).join(":");
}

exports.departures = function departures(station, platform) {
  if (!STATIONS.includes(station)) return null;
  const others = STATIONS.filter((name) => name !== station);
  const all = Array.from({ length: 1200 }, (_, run) => ({
    train: `R${1000 + run}`,
    time: clock(240 + run),
    platform: (run % 3) + 1,
    to: others[run % others.length],
  }));
  return platform ? all.filter((departure) => departure.platform === platform) : all;
};
