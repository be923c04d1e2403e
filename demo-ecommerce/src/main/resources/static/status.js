// What works now. The header and the notices beside the features come from the same facts, so they cannot disagree.

import { loader } from './lib/loader.js';
import { $, show } from './lib/view.js';

const CORE = ['products', 'catalog', 'cart', 'checkout', 'payment'];

/** The shop's latest reply about its switches and its stock. */
export const shop = { off: [], readOnly: [], shedding: false, soldOut: [] };

let connection = null;
const failed = new Set();
const fallbacks = new Map();

/** Takes the failure of the last request for the shop's status, or null. */
export function reportConnection(failure) {
  connection = { failure };
  render();
}

/** Takes whether a feature's last answer was a fallback: false, true, or the text for its notice. */
export function reportFallback(feature, fallback) {
  if (fallback) fallbacks.set(feature, fallback);
  else fallbacks.delete(feature);
  render();
}

/** A part of the page that loads by itself, so that its failure takes no other part with it. */
export const part = (feature, load) => loader(load, failure => {
  if (failure && failure.problem?.code !== 'other-shopper') failed.add(feature);
  else failed.delete(feature);
  render();
});

function headline() {
  if (!connection) return ['', 'Connecting…'];
  if (connection.failure) return ['down', connection.failure.noAnswer ? 'The shop cannot be reached' : 'The shop is refusing requests'];
  if (CORE.some(feature => shop.readOnly.includes(feature))) return ['down', 'Read-only: you cannot order or pay'];
  if (CORE.some(feature => failed.has(feature))) return ['down', 'Ordering may not work right now'];
  const count = new Set([...shop.off, ...shop.readOnly, ...failed, ...fallbacks.keys()]).size;
  const limited = count === 1 ? '1 feature is limited' : `${count} features are limited`;
  if (shop.readOnly.length) return ['limited', `Partly read-only: ${limited}`];
  if (shop.shedding) return ['limited', count ? `Very busy: ${limited}` : 'Very busy: some features may pause'];
  return count ? ['limited', limited] : ['running', 'Everything is running'];
}

/** A notice has its texts in the page, as `data-off` and `data-read-only`. */
function noticeText({ feature, off, readOnly }) {
  // Without a status, nothing is known about any feature.
  if (connection?.failure) return '';
  const fallback = fallbacks.get(feature);
  const limit = typeof fallback === 'string' ? fallback
    : fallback || shop.off.includes(feature) ? off
    : failed.has(feature) && 'Not up to date.';
  return [...new Set([limit, shop.readOnly.includes(feature) && readOnly])].filter(Boolean).join(' ');
}

function render() {
  const [kind, text] = headline();
  $('#status').className = kind;
  show('#status', text);
  for (const { dataset } of document.querySelectorAll('[data-feature]')) {
    show(`[data-feature="${dataset.feature}"]`, noticeText(dataset));
  }
}
