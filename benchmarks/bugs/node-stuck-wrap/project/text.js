exports.wrap = function wrap(text, width) {
  const lines = new Set();
  let rest = text;
  while (rest.length > width) {
    const cut = Math.max(0, rest.lastIndexOf(" ", width));
    lines.add(rest.slice(0, cut));
    rest = rest.slice(cut).trimStart();
  }
  return [...lines, rest];
};
