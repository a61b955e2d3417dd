import { openStream } from "./api.js";

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5000;

/** Reads server-sent events to their end. */
export async function readEvents(path, { params, signal, onOpen, onData }) {
  const body = await openStream(path, params, signal);
  onOpen?.();
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = piece.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines) {
      signal.throwIfAborted();
      if (line.startsWith("data: ")) onData(JSON.parse(line.slice(6)));
    }
  }
}

/**
 * Runs `connect(signal)` again whenever it fails, until it returns or `signal` aborts. A hidden tab hangs up
 * and resumes when shown, unless it is to go on `unseen`.
 */
export async function keepConnected(connect, signal, onTrouble, { unseen = false } = {}) {
  let delay = FIRST_RETRY_MS;
  while (!signal.aborted) {
    const attempt = new AbortController();
    const over = AbortSignal.any([signal, attempt.signal]);
    const ended = new Promise((resolve) => over.addEventListener("abort", resolve));
    if (!unseen) document.addEventListener("visibilitychange", () => attempt.abort(), { signal: over });
    const began = Date.now();
    try {
      if (unseen || !document.hidden) return await connect(over);
      await ended;
    } catch (error) {
      if (over.aborted) continue;
      onTrouble(error);
      delay = Date.now() - began > LAST_RETRY_MS ? FIRST_RETRY_MS : Math.min(delay * 2, LAST_RETRY_MS);
      await Promise.race([ended, new Promise((resolve) => setTimeout(resolve, delay))]);
    } finally {
      attempt.abort();
    }
  }
}
