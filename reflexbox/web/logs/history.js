/** The lines of a page of the log, each as `{number, time, stream, text}`. Only the last `limit` are made. */
export function linesOf(page, limit = Number.POSITIVE_INFINITY) {
  const lines = [];
  for (const { first, time, stream, lines: texts } of page.batches.toReversed()) {
    for (let index = texts.length - 1; index >= 0 && lines.length < limit; index--) {
      lines.push({ number: first + index, time, stream, text: texts[index] });
    }
  }
  return lines.reverse();
}

/**
 * About `count` lines before line `end`, and `start`, the number after which none is missing.
 *
 * The log reads forwards only, and a filter leaves gaps of any size. So this looks back over a span that grows
 * while it finds too little, and shrinks when one page cannot hold what it finds.
 */
export async function linesBefore(read, end, count) {
  let lines = [];
  let start = end - 1;
  for (let span = count; start > 0 && lines.length < count; ) {
    const after = Math.max(0, start - span);
    const page = await read(after, Math.min(span, 2 * count));
    if (page.cursor < Math.min(start, page.newest) && span > 1) {
      span = Math.ceil(span / 3);
      continue;
    }
    lines = [...linesOf(page).filter((line) => line.number <= start), ...lines];
    start = after < page.oldest ? 0 : after;
    span *= 4;
  }
  return { lines, start };
}
