// The product that the address names, with its stock and comments.

import { api, session } from './api.js';
import { changeQuantity } from './cart.js';
import { act } from './lib/action.js';
import { money } from './lib/format.js';
import { $, el, show } from './lib/view.js';
import { art, fillShelf, knownProduct } from './shelves.js';
import { part, reportFallback, shop } from './status.js';

const FIRST_PRODUCT = '1';
const draftField = $('#comment-form input');

const productId = () => location.hash.slice(1) || FIRST_PRODUCT;
const draftKey = () => `draft ${session.shopper} ${productId()}`;

let page = null;
let unknown = false;
let viewRecorded = false;

// The catalog's entry stands in until the page arrives, so that a slow connection never shows the last product.
const shownProduct = () => page?.product ?? knownProduct(productId());

export const productPage = part('catalog', async signal => {
  if (unknown) return;
  try {
    const { body, degraded } = await api(`products/${productId()}/page`, { signal });
    page = body;
    reportFallback('live-stock', degraded.has('live-stock'));
    reportFallback('also-like', degraded.has('also-like'));
    reportFallback('comments', page.comments.notice);
  } catch (failure) {
    if (failure.status !== 404) throw failure;
    unknown = true;
  }
  showProduct();
});

export const recentlyViewed = part('recently-viewed', async signal => {
  if (!session.shopper) return;
  if (page && !viewRecorded) {
    const recorded = await api(`products/${productId()}/views`, { method: 'POST', signal }).then(({ body }) => body.recorded, () => false);
    signal.throwIfAborted();
    viewRecorded = recorded;
    reportFallback('behaviour-tracking', !recorded);
  }
  const { body, degraded } = await api('recently-viewed', { signal });
  fillShelf('#recently-viewed', body);
  reportFallback('recently-viewed', degraded.has('recently-viewed'));
});

export async function openProduct() {
  page = null;
  viewRecorded = false;
  unknown = !/^\d{1,18}$/.test(productId());
  ['live-stock', 'also-like', 'comments', 'behaviour-tracking'].forEach(feature => reportFallback(feature, false));
  draftField.value = sessionStorage.getItem(draftKey()) ?? '';
  showProduct();
  if (await productPage.restart()) recentlyViewed.restart();
}

export function showProduct() {
  const product = shownProduct();
  const soldOut = Boolean(product) && (page?.soldOut ?? shop.soldOut.includes(product.id));
  const name = unknown ? 'No such product' : product?.name ?? 'Loading…';
  document.title = `${name} · Steady Pour`;
  $('#product').classList.toggle('missing', !product);
  show('#product-art', product && art(product, soldOut));
  show('#product-category', product?.category);
  show('#product-name', name);
  show('#product-description', unknown ? 'The link may be wrong or old. Please choose a product below.' : product?.description);
  show('#product-price', product && money(product.priceCents));
  show('#add', soldOut ? 'Sold out' : 'Add to cart');
  $('#add').ariaDisabled = String(soldOut);
  $('#stock').className = soldOut ? 'none-left' : page ? '' : 'muted';
  show('#stock', product && (page?.stock ?? 'Checking the stock…'));
  $('#comments').dataset.empty = page ? 'No comments yet.' : 'Loading…';
  show('#comments', page?.comments.comments.map(comment => el('li', {}, el('b', {}, comment.author), ' ', comment.text)));
  fillShelf('#also-like', page?.alsoLike ?? []);
}

$('#add').onclick = event => changeQuantity(event, shownProduct(), 1);

draftField.oninput = () => sessionStorage.setItem(draftKey(), draftField.value);

$('#comment-form').onsubmit = event => {
  const { id, name } = shownProduct();
  const key = draftKey();
  const text = draftField.value;
  act(event, `Posting your comment on ${name}`, async () => {
    await api(`products/${id}/comments`, { method: 'POST', body: { text } });
    // The shopper may have typed on, or opened another product.
    if (sessionStorage.getItem(key) === text) sessionStorage.removeItem(key);
    if (key === draftKey() && draftField.value === text) draftField.value = '';
    productPage.restart();
    return `Your comment on ${name} is posted.`;
  });
};
