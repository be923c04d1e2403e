import { api } from './api.js';
import { loadOrders, remember } from './orders.js';
import { $, action, art, el, list, money, notice, tile } from './view.js';

let shopper = null;
let cart = null;
let products = null;
let recordedView = null;

const productId = () => Number(location.hash.match(/^#(\d+)$/)?.[1] ?? 1);

async function loadCatalog() {
  const id = productId();
  products ??= (await api('products')).body;
  list('#products', products, tile);
  const { body: page, degraded } = await api(`products/${id}/page`);
  if (id !== productId()) return;
  list('#product-art', [page.product], art);
  for (const field of ['category', 'name', 'description']) {
    list(`#product-${field}`, [page.product[field]], String);
  }
  $('#product-price').textContent = money(page.product.priceCents);
  $('#stock').textContent = page.stock;
  list('#comments', page.comments.comments, comment => el('li', {}, el('b', {}, comment.author), ' ', comment.text));
  list('#also-like', page.alsoLike, tile);
  notice('catalog', '');
  notice('live-stock', degraded.has('live-stock') && 'Live count paused. Checkout confirms it.');
  notice('comments', page.comments.notice);
  notice('also-like', degraded.has('also-like') && 'Switched off for now.');
}

async function loadRecommendations() {
  const { body: shelf, degraded } = await api('recommendations');
  $('#recommendations-title').textContent = shelf.personal ? 'Picked for you' : 'Best sellers';
  list('#recommendations', shelf.products, tile);
  notice('recommendations', degraded.has('recommendations')
    && `Fresh picks are paused. Showing ${shelf.personal ? 'your last ones' : 'our best sellers'}.`);
}

async function loadRecentlyViewed() {
  const id = productId();
  if (recordedView !== id) {
    const recorded = await api(`products/${id}/views`, 'POST').then(({ body }) => body.recorded, () => false);
    recordedView = recorded ? id : null;
    notice('behaviour-tracking', !recorded && 'Views are not being recorded.');
  }
  const { body, degraded } = await api('recently-viewed');
  list('#recently-viewed', body, tile);
  notice('recently-viewed', degraded.has('recently-viewed') && 'Switched off for now.');
}

function showCart(contents) {
  cart = contents;
  notice('cart', '');
  const step = (line, by, sign, label) => el('button', {
    className: 'quiet step', ariaLabel: `${label}: ${line.name}`, onclick: action(() => changeCart(line.productId, by)),
  }, sign);
  list('#cart', cart.lines, line => el('li', {},
    el('span', {}, line.name),
    step(line, -1, '−', 'One less'), String(line.quantity), step(line, 1, '+', 'One more'),
    el('b', {}, money(line.priceCents * line.quantity))));
  Object.assign($('#order'), { hidden: !cart.lines.length, textContent: `Place order · ${money(cart.totalCents)}` });
}

const loadCart = async () => showCart((await api('cart')).body);

async function changeCart(id, by) {
  await loadCart();
  const quantity = Math.max(0, (cart.lines.find(line => line.productId === id)?.quantity ?? 0) + by);
  showCart((await api(`cart/${id}`, 'PUT', { quantity })).body);
}

/** Each part loads by itself, so that one that fails takes no other with it. */
function refresh() {
  const part = (feature, load) => load().catch(failure => notice(feature, failure.message));
  return Promise.all([
    part('catalog', loadCatalog),
    part('recommendations', loadRecommendations),
    shopper && part('recently-viewed', loadRecentlyViewed),
    shopper && !cart && part('cart', loadCart),
    shopper && loadOrders(),
  ]);
}

async function loadSession() {
  shopper = (await api('session')).body.shopper;
  $('#shopper').textContent = shopper;
  $('#login').hidden = Boolean(shopper);
  document.querySelectorAll('.private, #account, #comment-form').forEach(part => { part.hidden = !shopper; });
}

$('#login').onsubmit = action(async form => {
  await api('login', 'POST', new URLSearchParams(new FormData(form))).catch(failure => {
    throw failure.status === 401 ? new Error('That name and password do not match.') : failure;
  });
  await loadSession();
  await refresh();
});
$('#logout').onclick = () => api('logout', 'POST').finally(() => location.reload());
$('#add').onclick = action(() => changeCart(productId(), 1));
$('#order').onclick = action(async () => {
  remember({ ...(await api('orders', 'POST')).body, status: 'UNPAID', refundRequested: false });
  showCart({ lines: [], totalCents: 0 });
});
$('#comment-form').onsubmit = action(async form => {
  await api(`products/${productId()}/comments`, 'POST', { text: form.elements.text.value });
  form.reset();
  await loadCatalog();
});
window.onhashchange = () => {
  scrollTo({ top: 0 });
  refresh();
};

// The page keeps itself current, so that a switch shows without a reload.
await loadSession().catch(() => { $('#login').hidden = false; });
for (;;) {
  if (!document.hidden) await refresh();
  await new Promise(resume => setTimeout(resume, 2000));
}
