// The order history with its parcels and refunds (P1), one page at a time.

import { api, session } from './api.js';
import { act } from './lib/action.js';
import { money } from './lib/format.js';
import { $, el, show } from './lib/view.js';
import { part, shop } from './status.js';

const LABELS = { UNPAID: 'Not paid', PENDING: 'Pending', PAID: 'Paid', DECLINED: 'Declined', EXPIRED: 'Expired' };
const NO_PAGE = { orders: [], next: null };

let page = NO_PAGE;

// The `before` of each older page that the shopper has opened. The last one is shown.
let trail = [];

const fetchPage = async (before, signal) => (await api(before ? `orders?before=${before}` : 'orders', { signal })).body;

export const orderHistory = part('order-history', async signal => {
  if (!session.shopper) return;
  showPage(shop.off.includes('order-history') ? NO_PAGE : await fetchPage(trail.at(-1), signal));
});

export const summary = ({ id, status, totalCents }) => [
  el('span', {}, `Order ${id}`),
  el('span', { class: `state ${status.toLowerCase()}` }, LABELS[status]),
  el('b', {}, money(totalCents)),
];

function showPage(loaded) {
  page = loaded;
  $('#orders').dataset.empty = page === NO_PAGE ? '' : 'No orders yet.';
  show('#orders', page.orders.map(row));
  show('#pages', (trail.length > 0 || page.next) && [
    pageButton('Newer', trail.length > 0 && trail.slice(0, -1)),
    pageButton('Older', page.next && [...trail, page.next]),
  ]);
}

const pageButton = (label, newTrail) => el('button', {
  id: label.toLowerCase(),
  class: 'link',
  'data-repeatable': true,
  'aria-disabled': !newTrail,
  onclick: event => act(event, `Loading ${label.toLowerCase()} orders`, async () => {
    const loaded = await fetchPage(newTrail.at(-1));
    trail = newTrail;
    showPage(loaded);
    $('#orders').scrollTop = 0;
    orderHistory.restart();
    return `Page ${trail.length + 1} of your orders.`;
  }),
}, label);

const row = order => el('li', { key: order.id, class: 'order' }, ...summary(order),
  order.status === 'PAID' && el('p', { class: 'after' },
    el('span', { class: 'parcel' }, shop.off.includes('shipment-tracking') ? 'Tracking is paused' : order.shipment),
    el('button', { class: 'link refund', 'aria-disabled': order.refundRequested, onclick: event => askForRefund(event, order.id) },
      order.refundRequested ? 'Refund requested' : 'Ask for a refund')));

function askForRefund(event, id) {
  act(event, `Asking for a refund of order ${id}`, async () => {
    await api(`orders/${id}/refund`, { method: 'POST' });
    showPage({ ...page, orders: page.orders.map(order => (order.id === id ? { ...order, refundRequested: true } : order)) });
    orderHistory.restart();
    return `We have your refund request for order ${id}.`;
  });
}
