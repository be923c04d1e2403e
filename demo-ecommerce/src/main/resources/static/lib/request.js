// Longer than the shop's slowest answer, a payment's 5 s.
const TIMEOUT_MS = 8000;

/**
 * Resolves to the reply's JSON and headers, or rejects with a message for the user. The error has `status`, `problem`
 * and `retryAfter` if the shop answered, and `noAnswer` if it did not.
 */
export async function request(path, { method = 'GET', body, headers = {}, signal } = {}) {
  if (body && !(body instanceof URLSearchParams)) {
    headers = { ...headers, 'Content-Type': 'application/json' };
    body = JSON.stringify(body);
  }
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  let reply, text;
  try {
    reply = await fetch(location.origin + path, { method, headers, body, signal: AbortSignal.any([timeout, signal ?? timeout]) });
    text = await reply.text();
  } catch {
    const cause = timeout.aborted ? 'The shop did not answer in time.' : 'The shop cannot be reached.';
    // A write whose reply is lost may have taken effect.
    const advice = method === 'GET' ? '' : ' This may still have worked: check before you try again.';
    throw Object.assign(new Error(cause + advice), { noAnswer: true });
  }
  signal?.throwIfAborted();
  const json = text && reply.headers.get('Content-Type')?.includes('json') ? JSON.parse(text) : null;
  if (reply.ok) return { body: json, headers: reply.headers };
  const failure = { status: reply.status, problem: json ?? {}, retryAfter: reply.headers.get('Retry-After') };
  throw Object.assign(new Error(explain(failure)), failure);
}

export const tryAgain = ({ retryAfter }) => (retryAfter ? `Please try again in ${retryAfter} s.` : 'Please try again soon.');

function explain(failure) {
  if (failure.status === 401) return 'Please log in first.';
  if (failure.status === 429) return `We are very busy. ${tryAgain(failure)}`;
  if (failure.status === 503) return `This is paused for now. ${tryAgain(failure)}`;
  if (failure.status === 504) return `That took too long. ${tryAgain(failure)}`;
  const detail = failure.status < 500 && (failure.problem.detail ?? failure.problem.error);
  return detail || `That did not work. ${tryAgain(failure)}`;
}
