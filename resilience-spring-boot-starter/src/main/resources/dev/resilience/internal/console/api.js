// Talks to the actuator: what is exposed, who may write, and the CSRF token.

const TIMEOUT_MS = 10_000;
const DENIED = [0, 401, 403]; // 0 is a redirect, as to a login page.

/** The application's name, the user, the instance that answered last, whether it has a fleet, and each exposed endpoint's path. */
export const setup = { endpoints: {} };

/** The endpoints whose writes the application's security has refused to this user. */
const forbidden = new Set();

// A page opened as user:password@host cannot fetch relative addresses.
const resolve = (path, base) => Object.assign(new URL(path, base), { username: '', password: '' });

export const own = name => resolve(name, import.meta.url);

export function address(id, rest = '') {
  return setup.endpoints[id] && resolve(`./${setup.endpoints[id].path}${rest}`, location.href);
}

async function send(url, options = {}) {
  const reply = await fetch(url, {
    ...options,
    headers: { Accept: 'application/json', ...options.headers },
    cache: 'no-store',
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  return { status: reply.status, body: await reply.json().catch(() => null) };
}

/** Rejects with an error that has the status, if there was a reply. */
export async function read(url) {
  const { status, body } = await send(url);
  if (status !== 200 || !body) throw Object.assign(new Error(), { status, denied: DENIED.includes(status), reason: status === 400 ? body?.error : null });
  return body;
}

async function post(url, body) {
  // The token is fetched each time, because a login or a restart replaces it.
  const { csrfHeader, csrfToken } = await read(own('setup'));
  // Spring Security's setup for single-page applications wants its cookie's value, and all others the masked token.
  const cookie = /xsrf/i.test(csrfHeader) && document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/)?.[1];
  let reply;
  for (const token of cookie ? [cookie, csrfToken] : [csrfToken]) {
    const headers = { 'Content-Type': 'application/json', ...(token && { [csrfHeader]: token }) };
    reply = await send(url, { method: 'POST', headers, body: JSON.stringify(body) });
    if (!DENIED.includes(reply.status)) break;
  }
  return reply;
}

export async function connect() {
  Object.assign(setup, await read(own('setup')));
}

/** Finds out whether the user may write, by sending a write with no action. An anonymous user would get a login prompt. */
export async function probe() {
  for (const id of ['degradation', 'resiliencechanges'].filter(each => setup.user && !whyReadOnly(each))) {
    if (DENIED.includes((await post(address(id), {}).catch(() => ({}))).status)) forbidden.add(id);
  }
}

/** Why this page cannot write to this endpoint, or '' if it can. */
export function whyReadOnly(id) {
  // A policy in the page cannot forbid framing, and a foreign page could trick an operator into clicking.
  for (let frame = window; frame !== top; frame = frame.parent) {
    if (!frame.frameElement) return 'this page is inside another site';
  }
  if (!setup.endpoints[id]) return `the endpoint ${id} is not exposed`;
  if (!setup.endpoints[id].writable) return `management.endpoint.${id}.access is not unrestricted`;
  return forbidden.has(id) ? 'your login is not allowed to write' : '';
}

/** Resolves to the reply's body, or rejects with a message for the operator, and after a 409 with its body as `conflict`. */
export async function write(id, rest, body) {
  const reply = await post(address(id, rest), body).catch(failure => failure);
  if (reply.status === 200 && reply.body) return reply.body;
  if (reply.status === 409 && reply.body?.newer) throw Object.assign(new Error(reply.body.error), { conflict: reply.body });
  if (reply.status === 403) throw new Error('Nothing was changed: you are not allowed to do this.');
  if (DENIED.includes(reply.status)) throw new Error('Nothing was changed: you are not logged in.');
  throw new Error(reply.body?.error ?? 'The server gave no clear answer. The change may have been made: see the history.');
}
