// The orders that wait for their payment (P0). They do not depend on the order history, which may be off.

import { api, session } from './api.js';
import { act } from './lib/action.js';
import { money } from './lib/format.js';
import { showError, showResult } from './lib/messages.js';
import { $, el, show } from './lib/view.js';
import { orderHistory, summary } from './orders.js';
import { part, reportFallback } from './status.js';

const STATUS_OF_REFUSAL = { 402: 'DECLINED', 410: 'EXPIRED' };

// An order that has ended keeps its row until the next product is opened, so that no other button takes its place.
const orders = new Map();

const payable = ({ status }) => status === 'UNPAID' || status === 'DECLINED';
const ended = ({ status }) => status === 'PAID' || status === 'EXPIRED';

export const openOrders = part('payment', async signal => {
  if (!session.shopper) return;
  const open = (await api('orders/open', { signal })).body;
  open.forEach(update);
  showOrders();
  for (const order of [...orders.values()]) {
    if (!ended(order) && !open.some(({ id }) => id === order.id)) {
      update({ ...order, ...(await api(`orders/${order.id}/payment`, { signal })).body });
      showOrders();
    }
  }
});

export const addOrder = order => showChanged({ ...order, status: 'UNPAID' });

export function tidyPayments() {
  const gone = [...orders.values()].filter(ended);
  gone.forEach(({ id }) => orders.delete(id));
  if (gone.length) showOrders();
}

/** Tells the shopper how a payment that was pending has ended. */
function update(order) {
  if (orders.get(order.id)?.status === 'PENDING') {
    if (order.status === 'PAID') showResult(`Order ${order.id} is paid. Thank you!`);
    if (order.status === 'DECLINED') showError(`The payment of order ${order.id} was declined.`);
  }
  orders.set(order.id, order);
}

function showChanged(order) {
  orders.set(order.id, order);
  showOrders();
  openOrders.restart();
  orderHistory.restart();
}

function pay(event, order) {
  act(event, `Paying order ${order.id}`, async () => {
    const { body: { status } } = await api(`orders/${order.id}/payment`, { method: 'POST' }).catch(failure => {
      if (STATUS_OF_REFUSAL[failure.status]) showChanged({ ...order, status: STATUS_OF_REFUSAL[failure.status] });
      throw failure;
    });
    showChanged({ ...order, status });
    return status === 'PAID' ? `Order ${order.id} is paid. Thank you!`
      : { kind: 'waiting', text: 'The payment is not confirmed yet. You will be charged only once.' };
  });
}

function showOrders() {
  const all = [...orders.values()].sort((a, b) => b.id - a.id);
  $('#payments').dataset.empty = 'Nothing to pay.';
  show('#payments', all.map(row));
  reportFallback('payment', all.some(({ status }) => status === 'PENDING'));
}

function row(order) {
  const [label, note] = {
    UNPAID: [`Pay ${money(order.totalCents)}`, timeLeft(order)],
    DECLINED: [`Try again · ${money(order.totalCents)}`, `Not charged. ${timeLeft(order)}`],
    PENDING: ['Confirming…', 'We will finish this payment for you.'],
    PAID: ['Paid', 'Thank you for your order.'],
    EXPIRED: ['Not paid in time', 'The items are back on sale.'],
  }[order.status];
  return el('li', { key: order.id, class: 'order' }, ...summary(order),
    el('button', { class: 'pay', 'aria-disabled': !payable(order), onclick: event => pay(event, order) }, label),
    el('p', { class: 'after' }, note));
}

function timeLeft({ secondsLeft }) {
  if (typeof secondsLeft !== 'number') return 'Reserved for you.';
  return `Reserved for ${secondsLeft > 60 ? `${Math.round(secondsLeft / 60)} min` : `${secondsLeft} s`}.`;
}
