// What each panel shows, as a function of the latest replies.

import { whyReadOnly } from './api.js';
import { askFeature, askLevel, askReadOnly, askReset, askRollback, askSetting, edit, switchesLocked } from './dialogs.js';
import { $, badge, h, muted, number, option, percent, plural, sum, time } from './view.js';

const expanded = new Set();
const squash = text => text.normalize('NFKC').toLowerCase().replace(/[-_\s]/g, '');

/**
 * A titled table of which only the first rows show until all are asked for, so that 500 guards stay readable.
 * An item has a `key`, and `missing` is why there is no data.
 */
function panel(id, title, { items, missing, empty, maxRows, columns, cells, note }) {
  const focused = document.activeElement.closest(`#${id} tr`)?.dataset.key;
  const shown = expanded.has(id) ? items : items.filter((item, i) => i < maxRows || item.key === focused);
  const toggle = () => {
    if (!expanded.delete(id)) expanded.add(id);
    dispatchEvent(new Event('redraw'));
  };
  return [
    h('div.heading', {}, h('h2', {}, title), note),
    !items.length ? muted(missing ?? empty) : h('table', {},
      columns && h('thead', {}, h('tr', {}, columns.map(name => h('th', { scope: 'col' }, name)))),
      h('tbody', {}, shown.map(item => h('tr', { key: item.key, 'data-key': item.key }, cells(item))))),
    items.length > maxRows && h('button.link.more', { onclick: toggle, 'aria-expanded': String(expanded.has(id)) },
      expanded.has(id) ? 'Show fewer' : `Show all ${items.length}`),
  ];
}

/** The guards of these kinds that match the filter, sorted by the `severity` of their problems. */
function guardPanel(data, id, title, kinds, severity, layout, source = 'guards') {
  const filter = squash($('#filter').value);
  const items = kinds
    .flatMap(kind => Object.entries(data[source]?.[kind] ?? {}).map(([name, guard]) => ({ ...guard, kind, name, key: `${kind}.${name}` })))
    .filter(guard => squash(guard.key).includes(filter))
    .sort((a, b) => severity(b) - severity(a));
  return panel(id, title, { items, missing: data.missing[source], empty: filter ? 'No matches.' : 'None defined.', ...layout });
}

const setting = (guard, name) => guard.settings?.[name]?.value;
const rate = (guard, ...outcomes) => sum(outcomes.map(outcome => guard.rates[outcome] ?? 0));
const perSecond = (value, tone) => h(`td.figure.${value ? tone : 'muted'}`, {}, value ? `${number(value)}/s` : '–');

function nameCell(data, guard, detail, prefix) {
  const described = data.guards?.[guard.kind][guard.name];
  const mode = described && setting(described, 'mode');
  return h('th', { scope: 'row' }, prefix,
    h('button.link.name', { disabled: !described, onclick: () => askSetting(data, guard.key, described.methods) }, guard.name),
    ['shadow', 'off'].includes(mode) && badge('plain', `mode ${mode}`),
    detail && h('small', {}, detail));
}

const counts = byName => Object.entries(byName).sort((a, b) => b[1] - a[1]).map(each => each.join(' ')).join(', ') || 'none';

export function overload({ degradation, guards, missing }) {
  if (!degradation) return muted(missing.degradation);
  const { mode, shedding, reason, stalled, resources } = degradation.overload;
  const open = Object.values(guards?.['circuit-breakers'] ?? {}).filter(each => each.open || each.openKeys).length;
  const off = Object.values(degradation.features).filter(each => !each.available).length;
  const stall = stalled.length ? `Held back because they have stopped answering: ${stalled.join(', ')}.` : '';
  const [tone, title, detail] = shedding !== 'none'
    ? [shedding === 'P0' ? 'bad' : 'warn',
      `Overloaded: ${mode === 'shadow' ? 'would shed' : 'shedding'} ${shedding}${shedding === 'P3' ? '' : ' and below'}`,
      `It began because ${reason}. ${stall}`]
    : stall ? ['warn', 'Some work has stalled', stall]
      : mode === 'off' ? ['plain', 'Shedding is off', 'Nothing is shed automatically under overload.']
        : ['good', 'No overload', 'There is room for every priority.'];
  return h(`div.verdict.${tone}`, {},
    h('div', { role: 'status' }, h('h2', {}, title),
      open > 0 && badge('bad', `${plural(open, 'breaker')} open`),
      off > 0 && badge('warn', `${plural(off, 'feature')} off`)),
    muted(detail),
    resources.map(each => muted(`Now ${each.name} has a limit of ${each.limit}. Held by: ${counts(each.holders)}. `
      + `Waiting: ${counts(each.waiters)}. Refused: ${counts(each.refused)}.`)));
}

export function switches(data) {
  const group = (id, label, now, values, ask) => h('div', { id, role: 'group', 'aria-label': label },
    h('span.muted', {}, label),
    h(`div.choice${now === 'none' ? '' : '.engaged'}`, {},
      values.map(value => option(value, value === now, Boolean(switchesLocked()), () => ask(data, value)))));
  return data.degradation && [
    group('level', 'Level: switch off from', data.degradation.level, ['none', 'P3', 'P2', 'P1'], askLevel),
    group('read-only', 'Stop writes from', data.degradation.readOnly, ['none', 'P3', 'P2', 'P1', 'all'], askReadOnly),
  ];
}

export function features(data) {
  const calls = feature => rate(feature, 'served', 'stale', 'fallback', 'error');
  const degradedShare = feature => (calls(feature) - rate(feature, 'served')) / (calls(feature) || 1);
  const state = feature => {
    if (feature.state !== 'on') return badge(feature.state === 'off' ? 'bad' : 'warn', feature.state, feature.why);
    if (!degradedShare(feature)) return badge('quiet', 'on');
    const how = rate(feature, 'shed') * 2 >= degradedShare(feature) * calls(feature) ? 'shed'
      : rate(feature, 'stale', 'fallback') >= rate(feature, 'error') ? 'fallback' : 'errors';
    return badge(how === 'errors' ? 'bad' : 'warn', `${percent(degradedShare(feature))} ${how}`);
  };
  // While all rows fit, their order is stable. Otherwise degraded features come first, and then those with a switch.
  const maxRows = 15;
  const many = Object.keys(data.degradation?.features ?? {}).length > maxRows;
  const urgency = feature => feature.state !== 'on' || degradedShare(feature) ? 10 : feature.priority === 'P0' ? 0 : 5;
  const severity = feature => (many ? urgency(feature) : 0) - Number(feature.priority[1]);
  return guardPanel(data, 'features', 'Features', ['features'], severity, {
    maxRows,
    columns: ['Name', 'Calls', 'State', 'Switch'],
    cells: feature => [
      nameCell(data, feature, '', h('span.priority', {}, feature.priority)),
      perSecond(calls(feature), 'plain'),
      h('td', {}, state(feature)),
      h('td', {}, feature.priority === 'P0' && feature.switch === 'auto' ? h('small', {}, 'always on')
        : h(`div.choice.small${feature.switch === 'auto' ? '' : '.engaged'}`, {}, ['auto', 'on', 'off'].map(value =>
          option(value, value === feature.switch, Boolean(switchesLocked()), () => askFeature(data, feature.name, value), `${feature.name} ${value}`)))),
    ],
  }, 'degradation');
}

export function breakers(data) {
  const tone = each => each.open ? 'bad' : each.state === 'half-open' || each.openKeys ? 'warn' : each.state === 'closed' ? 'good' : 'plain';
  const severity = each => ({ bad: 3, warn: 2 })[tone(each)] ?? Math.sign(each.windowFailures + each.windowSlowCalls);
  return guardPanel(data, 'breakers', 'Circuit breakers', ['circuit-breakers'], severity, {
    maxRows: 6,
    columns: ['Name', 'Failing', 'Refused', 'State'],
    cells: each => [
      nameCell(data, each),
      h(`td.figure.${each.windowFailures ? 'failed' : 'muted'}`, {}, each.windowCalls ? `${each.windowFailures} of ${each.windowCalls}` : '–'),
      perSecond(rate(each, 'refused'), 'refused'),
      h('td', {}, badge(tone(each), each.openKeys ? `${each.openKeys} of ${each.keys} open` : each.state)),
    ],
  });
}

export function limits(data) {
  const use = each => each.kind === 'bulkheads' ? [each.running, Number(setting(each, 'limit'))] : [each.used, each.capacity];
  // A limit with many keys, or one that is kept in Redis, has no single usage figure to show.
  const fullness = each => setting(each, 'per') || use(each)[0] == null ? null : Math.min(1, use(each)[0] / use(each)[1] || 0);
  const severity = each => (rate(each, 'refused', 'shadowed') ? 10 : 0) + Math.floor(fullness(each) * 4);
  const rule = each => (each.kind === 'bulkheads' ? `${setting(each, 'limit')} at once` : setting(each, 'rate'))
    + (setting(each, 'per') ? ` per ${setting(each, 'per')}` : '') + (each.waiting ? `, ${each.waiting} waiting` : '');
  return guardPanel(data, 'limits', 'Limits', ['rate-limits', 'bulkheads'], severity, {
    maxRows: 6,
    columns: ['Name', 'Admitted', 'Refused', 'In use'],
    cells: each => [
      nameCell(data, each, rule(each)),
      perSecond(rate(each, 'admitted'), 'plain'),
      rate(each, 'shadowed') ? h('td.figure.muted', {}, `would ${number(rate(each, 'shadowed'))}/s`) : perSecond(rate(each, 'refused'), 'refused'),
      fullness(each) == null
        ? h('td.muted', {}, setting(each, 'shared') === 'true' ? 'shared' : each.keys == null ? 'per key' : `${number(each.keys)} keys`)
        : h('td', {}, h('meter', { value: fullness(each), low: 0.7, high: 0.95, optimum: 0, 'aria-label': `${each.name} in use` }),
          h('small', {}, use(each).map(number).join(' of '))),
    ],
  });
}

export function others(data) {
  const problemRate = each => rate(each, 'timed-out', 'retried');
  return guardPanel(data, 'others', 'Timeouts and retries', ['timeouts', 'retries'], each => Math.sign(problemRate(each)), {
    maxRows: 4,
    cells: each => [
      nameCell(data, each),
      h('td.figure.muted', {}, setting(each, 'duration') ?? `${setting(each, 'attempts')} attempts`),
      h('td', {}, problemRate(each)
        ? badge('warn', `${number(problemRate(each))}/s ${each.kind === 'retries' ? 'retried' : 'timed out'}`)
        : badge('quiet', each.kind === 'retries' ? 'no retries' : 'in time')),
    ],
  });
}

const simpleName = type => type.split(/[.$]/).at(-1);

export function events({ events: reply, missing }) {
  return panel('events', 'Recent events', {
    items: (reply?.events ?? []).map(event => ({ ...event, key: String(event.id) })),
    missing: missing.events,
    empty: 'Nothing has happened yet.',
    maxRows: 5,
    cells: ({ at, type, source, detail, cause }) => [
      h('td.when', {}, time(at)),
      h('td.text', {}, h('b', {}, source), ' ', type === 'degraded' ? `failed, and its ${detail} was served` : cause ? detail.replace(cause, simpleName) : detail,
        cause && !detail.includes(cause) && h('small', {}, simpleName(cause))),
    ],
  });
}

export function callers({ callers: top, missing }) {
  const counts = list => new Map(list?.map(({ caller, count }) => [caller, count]));
  const [requests, refusals] = [counts(top?.byRequests), counts(top?.byRefusals)];
  const cell = (count, tone) => h(`td.figure.${count ? tone : 'muted'}`, {}, count ? number(count) : '–');
  return panel('callers', 'Loudest callers', {
    items: [...new Set([...requests.keys(), ...refusals.keys()])].map(key => ({ key })),
    missing: missing.callers,
    empty: 'No recent callers.',
    maxRows: 5,
    note: muted('last 30 to 60 s'),
    columns: ['Caller', 'Requests', 'Refused'],
    cells: ({ key }) => [h('th', { scope: 'row' }, h('code', {}, key)), cell(requests.get(key), 'plain'), cell(refusals.get(key), 'refused')],
  });
}

const until = expires => expires && badge('warn', `until ${time(expires)}`);

const action = (text, label, onclick) =>
  h('td', {}, h('button.small', { disabled: Boolean(whyReadOnly('resiliencechanges')), 'aria-label': label, onclick }, text));

export function changes(data) {
  return data.changes?.changes.length > 0 && panel('changes', 'Active changes', {
    items: data.changes.changes.map(change => ({ change, key: `${change.local} ${change.key}` })),
    maxRows: 8,
    note: muted(data.changes.scope),
    cells: ({ change }) => [
      h('td.text', {}, h('code', {}, change.key), ' ', h('b', {}, change.value ?? 'as configured'), until(change.expires),
        change.local && badge('plain', 'this instance'),
        data.changes.skipped[change.key] && h('small.failed', {}, `Skipped: ${data.changes.skipped[change.key]}`)),
      action('Reset', `Reset ${change.key}`, () => askReset(data, change)),
    ],
  });
}

export function history(data) {
  return panel('history', 'History', {
    items: (data.changes?.history ?? []).map(version => ({ ...version, key: `${version.local} ${version.version}` })),
    missing: data.missing.changes,
    empty: 'Nothing has been changed.',
    maxRows: 6,
    cells: each => [
      h('td.when', {}, h('b', {}, `v${each.version}`), h('small', {}, time(each.at))),
      h('td.text', {}, each.edits.map(change => edit(change.key, change.old, change.new)),
        h('small', {}, `${each.action} by ${each.by}`, each.reason && [': ', h('q', {}, each.reason)], until(each.expires))),
      each.action === 'refresh' ? h('td', {}) : action('Undo', `Roll back to before version ${each.version}`, () => askRollback(data, each)),
    ],
  });
}
