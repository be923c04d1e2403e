// The lists of products: the catalog (P0), recommendations (P2), and similar and recently viewed products (P3).

import { api } from './api.js';
import { money } from './lib/format.js';
import { el, show } from './lib/view.js';
import { part, reportFallback, shop } from './status.js';

const shelves = new Map();

export const knownProduct = id => shelves.get('#products')?.find(product => String(product.id) === id);

export function fillShelf(selector, products) {
  shelves.set(selector, products);
  show(selector, products.map(tile));
}

/** Marks the products that have sold out since the shelves were filled. */
export const showShelves = () => shelves.forEach((products, selector) => fillShelf(selector, products));

export const art = (product, soldOut) => el('div', { class: `art ${product.category.toLowerCase()}${soldOut ? ' sold-out' : ''}` },
  el('svg', { viewBox: '0 0 100 100', 'aria-hidden': true }, el('use', { href: `products.svg#p${product.id}` })),
  soldOut && el('em', {}, 'Sold out'));

const tile = product => el('li', { key: product.id }, el('a', { href: `#${product.id}` },
  art(product, shop.soldOut.includes(product.id)), el('span', {}, product.name), el('b', {}, money(product.priceCents))));

export const catalog = part('products', async signal => {
  if (!shelves.has('#products')) fillShelf('#products', (await api('products', { signal })).body);
});

export const recommendations = part('recommendations', async signal => {
  const { body: shelf, degraded } = await api('recommendations', { signal });
  show('#recommendations-title', shelf.personal ? 'Picked for you' : 'Best sellers');
  fillShelf('#recommendations', shelf.products);
  reportFallback('recommendations', degraded.has('recommendations')
    && `Fresh picks are paused. Showing ${shelf.personal ? 'your last ones' : 'our best sellers'}.`);
});
