// The shop's business figures, which the console does not have.

import { loader } from '../lib/loader.js';
import { request } from '../lib/request.js';
import { el, show } from '../lib/view.js';

const BREAKER_STATES = {
  closed: ['good', 'Closed', 'Calls go through'],
  open: ['bad', 'Open', 'Shoppers get a fallback'],
  'half-open': ['waiting', 'Half-open', 'A few calls test it'],
};

const count = number => number.toLocaleString('en-US');

const figure = (selector, kind, value, note) => show(selector, el('b', { class: kind }, value), el('span', {}, note));

const figures = (path, selectors, render) => loader(
  async signal => render((await request(`/actuator/${path}`, { signal })).body),
  failure => failure && selectors.forEach(selector => figure(selector, '', 'Unknown', 'No answer from the shop')));

export const breaker = figures('resilience/circuit-breakers/recommender', ['#breaker'], ({ state }) => {
  figure('#breaker', ...(BREAKER_STATES[state] ?? ['waiting', state, 'Set in the console']));
});

export const books = figures('books', ['#money', '#stock', '#parcels'], totals => {
  const { paidOrders, charges, pendingOrders, expiredOrders, stockSold, stockOrdered, parcelsWaiting, parcelsShipped } = totals;
  figure('#money', paidOrders === charges && !pendingOrders ? 'good' : 'waiting',
    `${count(paidOrders)} paid, ${count(charges)} charged`, `${count(pendingOrders)} pending, ${count(expiredOrders)} expired`);
  figure('#stock', stockSold === stockOrdered ? 'good' : 'bad', `${count(stockSold)} taken`, `${count(stockOrdered)} in orders`);
  figure('#parcels', parcelsWaiting ? 'waiting' : 'good', `${count(parcelsWaiting)} waiting`, `${count(parcelsShipped)} shipped`);
});

export function showPurchases(purchases) {
  for (const crowd of ['hot', 'others']) {
    const { tried, begun, finished } = purchases[crowd] ?? {};
    if (tried) figure(`#${crowd}`, '', `${count(begun)} of ${count(tried)} let in`, `${count(finished)} paid or pending`);
    else figure(`#${crowd}`, '', 'No buyers yet', 'Start a flash sale');
  }
}
