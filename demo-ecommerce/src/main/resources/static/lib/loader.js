const POLL_MS = 2000;

/**
 * Keeps one part of a page current, with at most one request at a time. `load` is given the signal for its requests,
 * and `report` is given the failure of each load, or null.
 */
export function loader(load, report) {
  let running = null;

  async function start() {
    const { signal } = running = new AbortController();
    const failure = await load(signal).then(() => null, error => error);
    if (signal.aborted) return false;
    running = null;
    report(failure);
    return !failure;
  }

  return {
    /** Loads, unless a load is under way. Resolves to whether it loaded. */
    poll: async () => !running && start(),
    /** Loads after a change. A reply that is still on its way is out of date, so it is dropped. */
    restart() {
      running?.abort();
      return start();
    },
  };
}

/** Polls while the page is seen, and at once when the user comes back to it. */
export function keepPolling(poll) {
  const pollIfSeen = () => document.hidden || poll();
  setInterval(pollIfSeen, POLL_MS);
  document.addEventListener('visibilitychange', pollIfSeen);
  addEventListener('focus', pollIfSeen);
  addEventListener('online', pollIfSeen);
  pollIfSeen();
}
