// The busiest callers and the recent refusals, with the actions Block, Limit and Unblock.

import { ask, change } from './dialog.js';
import { askCallerLimit } from './limits.js';
import { data, query } from './polling.js';
import { action, onInstance, panel } from './table.js';
import { badge, h, muted, number, plural, some, time } from './view.js';

/** How many callers each of the endpoint's lists holds. */
const LISTED = 20;

const askBlock = entry => ask(() => ({
  title: `Block ${entry}`,
  body: muted('It is added to http.deny, and gets 403 on every path. The other entries stay.'),
  action: 'Block',
  send: change({ key: 'http.deny', add: entry }),
}));

const explainNoBlock = caller => ask(() => ({
  title: `Cannot block ${caller}`,
  body: muted('A list cannot contain a name that has a separator such as a comma, has quotes or spaces around it, or is very long. '
    + 'Limit this caller to a low rate, or block its address.'),
  readOnly: 'http.deny would not match this caller',
}));

const askUnblock = (caller, entry) => ask(() => ({
  title: `Unblock ${entry}`,
  body: muted(`It is removed from http.deny. ${entry === caller ? 'The other entries stay.' : `This admits every caller that it covers, not only ${caller}.`}`),
  action: 'Unblock',
  send: change({ key: 'http.deny', remove: entry }),
}));

function buttons(caller, actions) {
  const { block, blockedBy = [], per, limits = [] } = actions ?? {};
  return h('span.buttons', {}, blockedBy.length
    ? blockedBy.map(entry => action(entry === caller ? 'Unblock' : `Unblock ${entry}`, `Unblock ${entry}`, () => askUnblock(caller, entry)))
    : [
      action('Block', `Block ${caller}`, () => block ? askBlock(block) : explainNoBlock(caller)),
      (per || limits.length > 0) && action('Limit', `Limit ${caller}`, () => askCallerLimit(caller, { ...actions, limits })),
    ]);
}

const name = (caller, actions) => h('span', {}, h('code', {}, caller), actions?.blockedBy?.length > 0 && badge('bad', 'blocked'));

export function callers() {
  const top = data.callers;
  const counts = list => new Map(list?.map(({ caller, count }) => [caller, count]));
  const [requests, refused] = [counts(top?.byRequests), counts(top?.byRefusals)];
  const cell = (list, key, tone) => list.has(key) ? h(`td.figure.${tone}`, {}, number(list.get(key)))
    : h('td.figure.muted', {}, list.size < LISTED ? '0' : `≤ ${number(Math.min(...list.values()))}`);
  return panel('callers', 'Busiest callers', {
    items: [...new Set([...requests.keys(), ...refused.keys()])].map(key => ({ key })),
    missing: data.missing.callers,
    empty: 'No recent callers.',
    maxRows: 8,
    note: ['last 30 to 60 s ', onInstance(top?.instance)],
    columns: ['Caller', 'Requests', 'Refused', 'Actions'],
    cells: ({ key }) => [
      h('th', { scope: 'row' }, name(key, top.callers?.[key])),
      cell(requests, key, 'plain'),
      cell(refused, key, 'refused'),
      h('td', {}, buttons(key, top.callers?.[key])),
    ],
  });
}

/** What a search may have missed, so that "no match" is never mistaken for "never refused". */
const coverage = ({ matches, refusals: shown, searched, unanswered = [], error, completeSince }) => [
  matches > shown.length && `The newest ${shown.length} of ${matches}.`,
  searched > 1 && `Searched ${plural(searched, 'instance')}.`,
  unanswered.length > 0 && `No answer from ${some(unanswered)}.`,
  error && `Only one instance was searched: ${error}`,
  completeSince && `Some records from before ${time(completeSince)} were dropped.`,
].filter(Boolean).join(' ');

export function refusals() {
  const found = data.refusals;
  return panel('refusals', null, {
    items: (found?.refusals ?? []).map((each, _, all) => {
      const key = [each.instance, each.guard, each.reason, each.route, each.method, ...each.callers].join(' ');
      return { ...each, key: `${key} ${each.at} ${all.filter(other => other.at === each.at).indexOf(each)}` };
    }),
    missing: data.missing.refusals,
    empty: query.words ? 'No recent refusal matches.' : 'Nothing has been refused recently.',
    maxRows: 5,
    note: found && coverage(found),
    cells: each => [
      h('td.when', {}, time(each.at), each.count > 1 && h('small', {}, `${number(each.count)} times`)),
      h('td.text', {}, h('b', {}, each.guard), ' ', h('span.refused', {}, each.reason),
        h('small', {}, [each.route, each.method].filter(Boolean).map(text => [h('bdi', {}, text), ' '])),
        h('small', {}, each.traceId && ['trace ', h('bdi', {}, each.traceId), ' '], data.fleet && `on ${each.instance}`)),
      h('td.who', {}, each.callers.length
        ? each.callers.map(caller => h('p', { key: caller }, name(caller, found.callers[caller]), buttons(caller, found.callers[caller])))
        : muted('no known caller')),
    ],
  });
}
