// The cart and checkout (P0).

import { api, session } from './api.js';
import { act } from './lib/action.js';
import { money } from './lib/format.js';
import { tryAgain } from './lib/request.js';
import { $, el, show } from './lib/view.js';
import { addOrder } from './payments.js';
import { part, shop } from './status.js';

const EMPTY = { lines: [], totalCents: 0 };
const HOT_PRODUCT_LIMIT = 'carts-per-product';

let cart = EMPTY;

// Until the next product is opened, a removed line stays with a quantity of 0, and the list does not shrink.
// So no other button moves under the pointer.
const removed = new Map();

export const cartContents = part('cart', async signal => {
  if (session.shopper) showCart((await api('cart', { signal })).body);
});

export function tidyCart() {
  removed.clear();
  if (cart !== EMPTY) showCart(cart);
  $('#cart').style.minHeight = '';
}

export function changeQuantity(event, { id, name }, by) {
  act(event, `${by > 0 ? 'Adding' : 'Removing'} ${name}`, async () => {
    if (!session.shopper) {
      $('#login input').focus();
      throw new Error('Please log in first.');
    }
    // Another tab may have changed the cart.
    const line = (await api('cart')).body.lines.find(each => each.productId === id);
    const quantity = Math.max(0, (line?.quantity ?? 0) + by);
    const change = by > 0 ? api(`cart/${id}`, { method: 'PUT', body: { quantity } }) : api(`cart/${id}?keep=${quantity}`, { method: 'DELETE' });
    const { body } = await change.catch(failure => {
      throw failure.problem?.guard === HOT_PRODUCT_LIMIT ? new Error(`${name} is in high demand. ${tryAgain(failure)}`) : failure;
    });
    if (line && !quantity) removed.set(id, { ...line, quantity });
    showChanged(body);
    const text = quantity ? `${name}: ${quantity} in your cart.` : `${name} is removed.`;
    return { text, link: !$('#cart').contains(event.target) && { label: 'View cart', to: '#cart-card' } };
  });
}

// A press that gives the window the focus starts a poll, which can change the cart before the release.
let cartAtPress = null;
$('#order').onpointerdown = () => { cartAtPress = cart; };

$('#order').onclick = event => {
  // The shop refuses the order if the cart is no longer the one that was shown when this click began.
  const shown = event.detail > 0 && cartAtPress ? cartAtPress : cart;
  cartAtPress = null;
  act(event, 'Placing your order', async () => {
    const { body: order } = await api('orders', { method: 'POST', body: shown }).catch(failure => {
      if (failure.problem?.cart) showChanged(failure.problem.cart);
      throw failure;
    });
    removed.clear();
    showChanged(EMPTY);
    addOrder(order);
    return { text: `Order ${order.id} is placed.`, link: { label: 'Go to payment', to: '#payments-card' } };
  });
};

function showChanged(contents) {
  showCart(contents);
  cartContents.restart();
}

function showCart(contents) {
  cart = contents;
  cart.lines.forEach(line => removed.delete(line.productId));
  const list = $('#cart');
  list.style.minHeight = `${list.getBoundingClientRect().height}px`;
  list.dataset.empty = 'Your cart is empty.';
  show('#cart', [...cart.lines, ...removed.values()].sort((a, b) => a.productId - b.productId).map(row));
  show('#order', cart.lines.length ? `Place order · ${money(cart.totalCents)}` : 'Place order');
  $('#order').ariaDisabled = String(!cart.lines.length);
  show('#cart-count', String(cart.lines.reduce((sum, line) => sum + line.quantity, 0)));
}

function row({ productId, name, priceCents, quantity }) {
  const soldOut = shop.soldOut.includes(productId);
  const step = (by, sign, label) => el('button', {
    class: 'quiet step',
    'data-repeatable': true,
    'aria-label': `${label}: ${name}`,
    'aria-disabled': by > 0 ? soldOut : !quantity,
    onclick: event => changeQuantity(event, { id: productId, name }, by),
  }, sign);
  return el('li', { key: productId, class: !quantity && 'removed' },
    el('span', {}, name),
    step(-1, '−', 'One less'), el('span', { class: 'quantity' }, String(quantity)), step(1, '+', 'One more'),
    el('b', { class: soldOut && 'none-left' }, soldOut ? 'Sold out' : money(priceCents * quantity)));
}
