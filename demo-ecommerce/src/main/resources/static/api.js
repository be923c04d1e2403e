import { request } from './lib/request.js';

/** The shopper whom this page shows, or null for a guest. */
export const session = { shopper: null };

/** Calls the shop. Resolves to the body, and the features that the Degraded header names. */
export async function api(path, options) {
  const headers = {
    'X-XSRF-TOKEN': document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]*)/)?.[1] ?? '',
    // Tabs share one login. The shop does nothing for a tab that still shows someone else.
    'X-Shopper': session.shopper ?? '',
  };
  const reply = await request(`/api/${path}`, { ...options, headers }).catch(failure => {
    if (failure.problem?.code === 'other-shopper') dispatchEvent(new Event('shopperchange'));
    throw failure;
  });
  const degraded = (reply.headers.get('Degraded') ?? '').split(',').map(name => name.trim());
  return { body: reply.body, degraded: new Set(degraded) };
}
