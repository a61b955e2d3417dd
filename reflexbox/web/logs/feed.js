import { keepConnected, readEvents } from "../core/streams.js";
import { STEP } from "./viewer.js";

const FAR_BEHIND = 40_000;

/**
 * Streams the log into a viewer until `signal` aborts. Each connection starts at the tail, and the viewer
 * fetches whatever lies between when it is wanted.
 *
 * It never wakes a sandbox, and a stream that the server ends, as it does on a stop, stays ended.
 */
export function feed(session, viewer, signal, onTrouble) {
  async function connect(signal) {
    let behind = true;
    while (behind) {
      behind = false;
      let first = true;
      const skipping = new AbortController();
      await readEvents(`${session.path}/logs/stream`, {
        params: { count: STEP, type: viewer.type, wake: false },
        signal: AbortSignal.any([signal, skipping.signal]),
        onData(page) {
          viewer.receive(page, first);
          first = false;
          behind = page.newest - page.cursor > FAR_BEHIND;
          if (behind) skipping.abort();
        },
      }).catch((error) => {
        if (!behind) throw error;
      });
    }
  }
  keepConnected(connect, signal, onTrouble);
}
