// How a version of the settings is written on the page.

import { badge, h, time } from './view.js';

export const edit = (key, from, to) =>
  h('p.edit', {}, h('code', {}, key), ' ', h('span.muted', {}, `${from ?? 'unset'} → `), h('b', {}, to ?? 'unset'));

export const until = expires => expires && badge('warn', `until ${time(expires)}`);

export const describeVersion = ({ edits, action, undoes, undoneBy, by, reason, expires }, prefix) => [
  edits.map(each => edit(each.key, each.old, each.new)),
  h('small', {}, prefix, `${action}${undoes ? ` of v${undoes}` : ''} by ${by}`, reason && [': ', h('q', {}, reason)],
    undoneBy ? badge('plain', `undone by v${undoneBy}`) : until(expires)),
];
