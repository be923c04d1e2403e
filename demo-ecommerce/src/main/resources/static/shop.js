// Starts the page, follows the login, and keeps every part current, so that a switch shows without a reload.

import { api, session } from './api.js';
import { cartContents, tidyCart } from './cart.js';
import { act } from './lib/action.js';
import { keepPolling, loader } from './lib/loader.js';
import { showResult } from './lib/messages.js';
import { request } from './lib/request.js';
import { $, goTo, show } from './lib/view.js';
import { orderHistory } from './orders.js';
import { openOrders, tidyPayments } from './payments.js';
import { openProduct, productPage, recentlyViewed, showProduct } from './product.js';
import { catalog, recommendations, showShelves } from './shelves.js';
import { reportConnection, shop } from './status.js';

const PARTS = [catalog, productPage, cartContents, openOrders, orderHistory, recommendations, recentlyViewed];

let started = false;

// The parts load only after the shop has answered. Otherwise, on a hanging connection, they would take all of the
// browser's six connections from the shopper's clicks.
const heartbeat = loader(async signal => {
  const [login, status] = await Promise.all(['session', 'status'].map(path => request(`/api/${path}`, { signal })));
  const { shopper } = login.body;
  if (session.shopper && shopper !== session.shopper) {
    return reload(shopper ? `Another tab has logged in as ${shopper}.` : 'You are no longer logged in.');
  }
  Object.assign(shop, status.body);
  if (!started || shopper !== session.shopper) start(shopper);
  showShelves();
  showProduct();
  PARTS.forEach(part => part.poll());
}, reportConnection);

function start(shopper) {
  started = true;
  session.shopper = shopper;
  const inLoginForm = $('#login').contains(document.activeElement);
  show('#shopper', shopper);
  $('#login').reset();
  $('#login').hidden = Boolean(shopper);
  document.querySelectorAll('.private').forEach(element => { element.hidden = !shopper; });
  if (inLoginForm && shopper) $('#cart-card').focus();
  openProduct();
  recommendations.restart();
}

/** Only a new page is sure to hold nothing of the last shopper. Nothing more happens on this one. */
function reload(reason) {
  if (!sessionStorage.getItem('reloaded')) sessionStorage.setItem('reloaded', reason);
  location.reload();
  return new Promise(() => {});
}

$('#login').onsubmit = event => {
  const body = new URLSearchParams(new FormData(event.target));
  act(event, 'Logging in', async () => {
    await api('login', { method: 'POST', body }).catch(failure => {
      throw failure.status === 401 ? new Error('That name and password do not match.') : failure;
    });
    await heartbeat.restart();
    return 'You are logged in.';
  });
};

$('#logout').onclick = event => act(event, 'Logging out', async () => {
  await api('logout', { method: 'POST' });
  sessionStorage.clear();
  return reload('You are logged out.');
});

$('#to-cart').onclick = () => goTo(session.shopper ? '#cart-card' : '#login');

function goToProduct() {
  scrollTo({ top: 0 });
  $('#product').focus({ preventScroll: true });
}

// A link to the product that is already open changes no address.
addEventListener('click', event => {
  if (event.target.closest('a[href^="#"]')?.hash === location.hash) goToProduct();
});
addEventListener('hashchange', () => {
  tidyCart();
  tidyPayments();
  openProduct();
  goToProduct();
});
addEventListener('shopperchange', heartbeat.poll);

if (sessionStorage.getItem('reloaded')) showResult({ kind: 'waiting', text: sessionStorage.getItem('reloaded') });
sessionStorage.removeItem('reloaded');
keepPolling(heartbeat.poll);
