/** Calls the shop. Resolves to the body and the features that the Degraded header names; rejects with the cause. */
export async function api(path, method = 'GET', body = undefined) {
  const headers = { 'X-XSRF-TOKEN': document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]*)/)?.[1] ?? '' };
  if (body && !(body instanceof URLSearchParams)) {
    headers['Content-Type'] = 'application/json';
    body = JSON.stringify(body);
  }
  const reply = await fetch(`/api/${path}`, { method, headers, body }).catch(() => {
    throw new Error('The shop cannot be reached.');
  });
  const json = await reply.json().catch(() => null);
  if (!reply.ok) {
    throw Object.assign(new Error(explain(reply, json)), { status: reply.status });
  }
  const degraded = (reply.headers.get('Degraded') ?? '').split(',').map(name => name.trim());
  return { body: json, degraded: new Set(degraded) };
}

function explain(reply, problem) {
  const seconds = reply.headers.get('Retry-After');
  const again = seconds ? `Please try again in ${seconds} s.` : 'Please try again soon.';
  if (reply.status === 401) return 'Please log in first.';
  if (reply.status === 429) return `We are very busy. ${again}`;
  if (reply.status === 503) return `This is paused for now. ${again}`;
  return problem?.detail ?? `That did not work. ${again}`;
}
