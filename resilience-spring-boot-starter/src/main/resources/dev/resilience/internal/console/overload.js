// The headline, which is green only while nothing is wrong or switched off, and the resources that are full.

import { fleet, sheds } from './fleet.js';
import { data } from './polling.js';
import { onInstance, panel } from './table.js';
import { andBelow, badge, h, muted, number, plural, some, splitReason, sum } from './view.js';

/** Overload and breakers, of all live instances where they report, and otherwise of the one that answered. */
function load() {
  const live = fleet()?.instances.filter(each => each.state === 'live');
  if (!live?.length) {
    const { shedding, reason, stalled } = data.degradation?.overload ?? { shedding: 'none', stalled: [] };
    return {
      shedding: shedding !== 'none' && shedding,
      where: '',
      reason: splitReason(reason ?? '')[0],
      stalled: stalled.length > 0 && `Held back because they have stopped answering: ${some(stalled)}.`,
      open: Object.entries(data.guards?.['circuit-breakers'] ?? {}).filter(([, each]) => each.open || each.openKeys).map(([name]) => name),
    };
  }
  const overloaded = live.filter(each => each.shedding).sort((a, b) => a.shedding.localeCompare(b.shedding));
  const stalled = live.filter(each => each.stalled).length;
  return {
    shedding: overloaded[0]?.shedding,
    where: ` on ${overloaded.length} of ${plural(live.length, 'instance')}`,
    reason: `${splitReason(overloaded[0]?.reason ?? '')[0]} on ${overloaded[0]?.name}`,
    stalled: stalled > 0 && `On ${plural(stalled, 'instance')}, work that has stopped answering is held back.`,
    open: [...new Set(live.flatMap(each => each.openBreakers))],
    // An instance names only its first few.
    mostOpen: Math.max(...live.map(each => each.openBreakerCount)),
  };
}

/** All that an operator must know at a glance, the most urgent first, each as a tone, a title and a detail. */
function findings() {
  const { shedding, where, reason, stalled, open, mostOpen = 0 } = load();
  const openCount = Math.max(open.length, mostOpen);
  const { level = 'none', readOnly = 'none', features = {}, overload: { mode } = {} } = data.degradation ?? {};
  const off = Object.keys(features).filter(name => !features[name].available);
  const instances = test => fleet()?.instances.filter(test).map(each => each.name) ?? [];
  const [silent, behind] = [instances(each => each.state === 'silent'), instances(each => each.state === 'live' && each.behind)];
  const drills = [...new Set(data.changes?.changes.map(each => each.key.match(/^faults\.(.+)\./)?.[1]).filter(Boolean))];
  return [
    shedding && [shedding === 'P0' ? 'bad' : 'warn',
      `Overloaded${where}: ${sheds()} ${andBelow(shedding)}`, `It began because ${reason}.`],
    readOnly !== 'none' && [readOnly === 'all' ? 'bad' : 'warn',
      `Read-only for ${readOnly === 'all' ? 'all' : andBelow(readOnly)}`, 'Methods marked as writes are refused. Reads continue.'],
    stalled && ['warn', 'Some work has stalled', stalled],
    level !== 'none' && ['warn', `Level ${level}`, `Features of ${andBelow(level)} are switched off.`],
    open.length > 0 && ['bad', `${plural(openCount, 'breaker')} open`, `Calls are refused by ${some(open, openCount)}.`],
    silent.length > 0 && ['bad', `${plural(silent.length, 'instance')} silent`, `No recent report from ${some(silent)}.`],
    behind.length > 0 && ['warn', `${plural(behind.length, 'instance')} behind`, `The latest settings have not reached ${some(behind)}.`],
    data.fleet?.error && ['warn', 'Other instances unknown', data.fleet.error],
    off.length > 0 && ['warn', `${plural(off.length, 'feature')} off`, `Switched off: ${some(off)}.`],
    drills.length > 0 && ['warn', 'A drill is on', `Faults are injected into ${some(drills)}.`],
    mode === 'off' && ['plain', 'Shedding is off', 'Nothing is shed automatically under overload.'],
  ].filter(Boolean);
}

export function overload() {
  const calm = data.degradation ? ['good', 'No overload', 'There is room for every priority.'] : ['plain', 'Overload is not known', data.missing.degradation];
  const [[tone, title, detail] = calm, ...others] = findings();
  return h(`div.verdict.${tone}`, {},
    h('div', { role: 'status' }, h('h2', {}, title), others.map(each => badge(...each))),
    muted(detail));
}

export function resources() {
  const total = byName => sum(Object.values(byName));
  const list = (label, byName) => total(byName) > 0 && h('small', {}, h('b', {}, `${label} `),
    some(Object.entries(byName).sort((a, b) => b[1] - a[1]).map(([name, count]) => `${name} (${number(count)})`)));
  return panel('resources', 'Full resources', {
    items: (data.degradation?.overload.resources ?? []).map(each => ({ ...each, key: each.name }))
      .sort((a, b) => total(b.refused) - total(a.refused)),
    missing: data.missing.degradation,
    empty: 'No call waits for a pool, a thread or a feature.',
    maxRows: 2,
    note: onInstance(data.degradation?.instance?.name),
    cells: each => h('td.text', {}, each.name, badge(total(each.refused) ? 'warn' : 'plain', `limit ${each.limit}`),
      list('Held by', each.holders), list('Waiting', each.waiters), list('Refused', each.refused)),
  });
}
