import { api } from './api.js';
import { $, action, el, list, money, notice } from './view.js';

const LABELS = { UNPAID: 'Not paid', PENDING: 'Pending', PAID: 'Paid' };

// The orders that this page has seen, so that one can be paid while the history is off.
const known = new Map();

export function remember(order) {
  const old = known.get(order.id);
  // A reply that was overtaken by the payment must not undo it.
  known.set(order.id, { ...old, ...order, ...(old?.status === 'PAID' && { status: 'PAID' }) });
  const orders = [...known.values()].sort((a, b) => b.id - a.id);
  list('#orders', orders, row);
  notice('payment', orders.some(each => each.status === 'PENDING')
    && 'The payment service has not confirmed yet. We will finish by ourselves, and charge you once.');
}

export async function loadOrders() {
  try {
    (await api('orders')).body.forEach(remember);
    notice('order-history', '');
  } catch (failure) {
    if (failure.status === 401) return location.reload();
    notice('order-history', 'Order history is paused. You can still order and pay.');
    for (const { id, status } of known.values()) {
      if (status === 'PENDING') await api(`orders/${id}/payment`).then(({ body }) => remember({ id, ...body }), () => {});
    }
  }
}

function row({ id, totalCents, status, shipment, refundRequested }) {
  const button = (className, label, method, path, change) => el('button', {
    className,
    onclick: action(async () => remember({ id, ...(await api(`orders/${id}/${path}`, method)).body, ...change })),
  }, label);
  return el('li', { className: 'order' },
    el('span', {}, `Order ${id}`),
    el('span', { className: `state ${status.toLowerCase()}` }, LABELS[status]),
    el('b', {}, money(totalCents)),
    status === 'UNPAID' && button('pay', `Pay ${money(totalCents)}`, 'POST', 'payment'),
    status === 'PAID' && el('p', { className: 'after' },
      button('link track', shipment ?? 'Track parcel', 'GET', 'shipment'),
      refundRequested ? 'Refund requested' : button('link', 'Ask for a refund', 'POST', 'refund', { refundRequested: true })));
}
