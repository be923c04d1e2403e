// The titled table that most panels are, and the cells that they share.

import { setup, whyReadOnly } from './api.js';
import { balanced } from './polling.js';
import { $, h, muted, number, redraw } from './view.js';

const expanded = new Set();

export const squash = text => text.normalize('NFKC').toLowerCase().replace(/[-_\s]/g, '');

export const filter = () => squash($('#filter').value);

/**
 * Only the first rows show until all are asked for, so that 500 guards stay readable.
 * An item has a `key`, and `missing` is why there is no data.
 */
export function panel(id, title, { items, missing, empty, maxRows, columns, cells, note }) {
  const focused = document.activeElement.closest(`#${id} tr`)?.dataset.key;
  const shown = expanded.has(id) ? items : items.filter((item, i) => i < maxRows || item.key === focused);
  const toggle = () => {
    if (!expanded.delete(id)) expanded.add(id);
    redraw();
  };
  return [
    h('div.heading', {}, title && h('h2', {}, title), note && muted(note)),
    !items.length ? muted(missing ?? empty) : h('table', {},
      columns && h('thead', {}, h('tr', {}, columns.map(name => h('th', { scope: 'col' }, name)))),
      h('tbody', {}, shown.map(item => h('tr', { key: item.key, 'data-key': item.key }, cells(item))))),
    items.length > maxRows && h('button.link.more', { onclick: toggle, 'aria-expanded': String(expanded.has(id)) },
      expanded.has(id) ? 'Show fewer' : `Show all ${items.length}`),
  ];
}

/** Names the instance whose figures a panel shows, if a reader could think that they cover all instances. */
export const onInstance = name => (setup.fleet || balanced()) && `on ${name ?? (balanced() ? 'the instance that answered last' : setup.instance)}`;

/** A rate is null until two replies of one instance can be compared. */
export const perSecond = (value, tone, label) =>
  h(`td.figure.${value ? tone : 'muted'}`, { 'data-label': label }, value == null ? 'measuring' : `${number(value)}/s`);

/** A button that opens a dialog for a write. */
export const action = (text, label, onclick) =>
  h('button.small', { key: label, disabled: Boolean(whyReadOnly('resiliencechanges')), 'aria-label': label, onclick }, text);
