export const $ = selector => document.querySelector(selector);

export const money = cents => (cents / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });

/** Builds an element. Strings become text nodes, so nothing that a user wrote is ever parsed as HTML. */
export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

const shown = new Map();

/** Fills a list, unless it already shows these items: a refresh must not take the keyboard's focus. */
export function list(selector, items, render) {
  const json = JSON.stringify(items);
  if (shown.get(selector) !== json) {
    shown.set(selector, json);
    $(selector).replaceChildren(...items.map(render));
  }
}

export function art(product) {
  const svg = document.createElementNS('http://www.w3.org/2000/svg', 'svg');
  svg.setAttribute('viewBox', '0 0 100 100');
  svg.setAttribute('aria-hidden', 'true');
  svg.appendChild(document.createElementNS(svg.namespaceURI, 'use')).setAttribute('href', `products.svg#p${product.id}`);
  return el('div', { className: `art ${product.category.toLowerCase()}` }, svg);
}

export const tile = product => el('li', {}, el('a', { href: `#${product.id}` },
  art(product), el('span', {}, product.name), el('b', {}, money(product.priceCents))));

/** Says beside a feature how it has given way, or, given no text, that it is whole. The header counts them. */
export function notice(feature, text) {
  Object.assign($(`[data-feature="${feature}"]`), { textContent: text || '', hidden: !text });
  const count = document.querySelectorAll('.notice:not([hidden])').length;
  const summary = count ? `Running light: ${count} ${count === 1 ? 'part has' : 'parts have'} given way` : 'Everything is running';
  if ($('#status').textContent !== summary) {
    Object.assign($('#status'), { textContent: summary, className: count ? 'light' : 'whole' });
  }
}

/** Makes an event handler that runs once at a time and shows its error in the nearest place for one. */
export function action(work) {
  let busy = false;
  return async event => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    const control = event.currentTarget;
    const error = control.closest(':has(> .error)').querySelector(':scope > .error');
    document.querySelectorAll('.error').forEach(old => old.replaceChildren());
    control.ariaBusy = 'true';
    await work(control).catch(failure => error.replaceChildren(failure.message));
    control.ariaBusy = 'false';
    busy = false;
  };
}
