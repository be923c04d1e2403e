// How a version of the settings is written on the page.

import { badge, h, time } from './view.js';

const MAX_EDITS_SHOWN = 8;

export const edit = (key, from, to) =>
  h('p.edit', {}, h('code', {}, key), ' ', h('span.muted', {}, `${from ?? 'unset'} → `), h('b', {}, to ?? 'unset'));

export const until = expires => expires && badge('warn', `until ${time(expires)}`);

const lines = edits => edits.map(each => edit(each.key, each.old, each.new));

export const describeVersion = ({ edits, action, undoes, undoneBy, by, reason, expires }, prefix) => [
  lines(edits.slice(0, MAX_EDITS_SHOWN)),
  edits.length > MAX_EDITS_SHOWN
    && h('details', {}, h('summary', {}, `${edits.length - MAX_EDITS_SHOWN} more`), lines(edits.slice(MAX_EDITS_SHOWN))),
  h('small', {}, prefix, `${action}${undoes ? ` of v${undoes}` : ''} by ${by}`, reason && [': ', h('q', {}, reason)],
    undoneBy ? badge('plain', `undone by v${undoneBy}`) : until(expires)),
];
