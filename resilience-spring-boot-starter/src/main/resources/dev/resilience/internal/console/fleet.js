// The instances that share a Redis store. Each reply describes all of them, whichever instance gives it.

import { setup } from './api.js';
import { balanced, data, query } from './polling.js';
import { filter, panel, perSecond, squash } from './table.js';
import { andBelow, badge, h, plural, redraw, some } from './view.js';

/** The latest report of all instances, if there is one. */
export const fleet = () => data.fleet?.instances && data.fleet;

/** Behind a load balancer, a local change belongs to whichever instance answered, and no write can be aimed at it. */
export const reachable = ({ local }) => !(local && setup.fleet && balanced());

const ago = millis => millis < 120_000 ? `${Math.round(millis / 1000)} s` : `${Math.round(millis / 60_000)} min`;

/** A live instance is given a moment to catch up. For a silent one, only its last report is known. */
const lags = ({ state, behind, version }) => state === 'live' ? behind : state === 'silent' && version < fleet().version;

const severity = each => each.state === 'stopped' ? -1
  : 8 * (each.state === 'silent') + 4 * Boolean(each.behind || each.problem) + 2 * Boolean(each.shedding || each.stalled) + Math.sign(each.openBreakerCount);

export const sheds = () => data.degradation?.overload?.mode === 'shadow' ? 'would shed' : 'shedding';

const overloadOf = ({ shedding, stalled }) => shedding ? `${sheds()} ${andBelow(shedding)}` : stalled ? `${stalled} stalled` : 'no overload';

function nameOf({ name, state }) {
  const chosen = query.instance === name;
  const onclick = () => {
    query.instance = chosen ? null : name;
    redraw();
  };
  return !balanced() || state !== 'live' ? h('bdi', {}, name) : [
    h('button.link', { onclick, 'aria-pressed': String(chosen), title: 'Follow it in the panels below, whenever it answers' }, name),
    chosen && badge('plain', 'followed'),
  ];
}

function breakersOf({ openBreakers: names, openBreakerCount: count }) {
  return h(`td.names.${count ? 'failed' : 'muted'}`, { title: names.join(', ') },
    count ? `${some(names, count)} open` : 'no open breaker');
}

export function instances() {
  if (!setup.fleet) return null;
  const { instances: all = [], now, version, notReporting } = fleet() ?? {};
  return panel('instances', all.length ? `Instances (${all.length})` : 'Instances', {
    items: all.filter(each => squash(each.name).includes(filter()))
      .map(each => ({ ...each, key: `${each.name} ${each.id}` }))
      .sort((a, b) => severity(b) - severity(a)),
    missing: data.fleet?.error ? `${data.fleet.error} The page shows one instance until Redis is back.` : data.missing.fleet,
    empty: filter() ? 'No matches.' : 'No instance has reported yet.',
    maxRows: 5,
    note: notReporting > 0 && `${plural(notReporting, 'more instance')} on this Redis without a report: starting, or of an older release`,
    columns: ['Name', 'Overload', 'Breakers', 'Served', 'Refused', 'Failed', 'Settings'],
    cells: each => [
      h('th', { scope: 'row' }, nameOf(each),
        each.state === 'silent' && badge('bad', `silent for ${ago(now - each.seenAt)}`),
        each.state === 'stopped' && badge('plain', 'stopped'),
        each.problem && h('small.failed', {}, each.problem)),
      each.state === 'live'
        ? [
          each.shedding || each.stalled ? h('td', {}, badge('warn', overloadOf(each), each.reason)) : h('td.muted', {}, overloadOf(each)),
          breakersOf(each),
          ['served', 'refused', 'failed'].map(name => perSecond(each[name], name, name)),
        ]
        : h('td.muted', { colspan: 5 }, `last report: ${overloadOf(each)}`, each.openBreakerCount > 0 && `, ${plural(each.openBreakerCount, 'breaker')} open`),
      h('td', {}, lags(each) ? badge('warn', `v${each.version}, behind v${version}`) : `v${each.version}`,
        each.localChanges > 0 && h('small', {}, plural(each.localChanges, 'local change')),
        each.skippedChanges > 0 && h('small.failed', {}, `${each.skippedChanges} skipped`)),
    ],
  });
}
