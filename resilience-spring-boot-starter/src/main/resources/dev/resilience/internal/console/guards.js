// The panels of features, breakers, limits, timeouts and retries, and of their recent events.

import { askKeyLimit } from './limits.js';
import { data } from './polling.js';
import { askSetting } from './settings.js';
import { askFeature, switchesLocked } from './switches.js';
import { action, filter, onInstance, panel, perSecond, squash } from './table.js';
import { badge, h, number, option, percent, splitReason, sum, time } from './view.js';

/** The guards of these kinds that match the filter, sorted by the `severity` of their problems. */
function guardPanel(id, title, kinds, severity, layout, source = 'guards') {
  const items = kinds
    .flatMap(kind => Object.entries(data[source]?.[kind] ?? {}).map(([name, guard]) => ({ ...guard, kind, name, key: `${kind}.${name}` })))
    .filter(guard => squash(guard.key).includes(filter()))
    .sort((a, b) => severity(b) - severity(a));
  const note = onInstance(data[source]?.instance?.name);
  return panel(id, title, { items, missing: data.missing[source], empty: filter() ? 'No matches.' : 'None defined.', note, ...layout });
}

const setting = (guard, name) => guard.settings?.[name]?.value;
const rate = (guard, ...outcomes) => guard.rates ? sum(outcomes.map(outcome => guard.rates[outcome] ?? 0)) : null;

function nameCell(guard, detail, prefix) {
  const described = data.guards?.[guard.kind][guard.name];
  const mode = described && setting(described, 'mode');
  return h('th', { scope: 'row' }, prefix,
    h('button.link.name', { disabled: !described, onclick: () => askSetting(guard.key, described.methods) }, guard.name),
    ['shadow', 'off'].includes(mode) && badge('plain', mode === 'off' ? 'mode off' : mode),
    detail && h('small', {}, detail));
}

export function features() {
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
  return guardPanel('features', 'Features', ['features'], severity, {
    maxRows,
    columns: ['Name', 'Calls', 'State', 'Switch'],
    cells: feature => [
      nameCell(feature, '', h('span.priority', {}, feature.priority)),
      perSecond(calls(feature), 'plain'),
      h('td', {}, state(feature)),
      h('td', {}, feature.priority === 'P0' && feature.switch === 'auto' ? h('small', {}, 'always on')
        : h(`div.choice.small${feature.switch === 'auto' ? '' : '.engaged'}`, {}, ['auto', 'on', 'off'].map(value =>
          option(value, value === feature.switch, Boolean(switchesLocked()), () => askFeature(feature.name, value), `${feature.name} ${value}`)))),
    ],
  }, 'degradation');
}

export function breakers() {
  const tone = each => each.open ? 'bad' : each.state === 'half-open' || each.openKeys ? 'warn' : each.state === 'closed' ? 'good' : 'plain';
  const severity = each => ({ bad: 3, warn: 2 })[tone(each)] ?? Math.sign(each.windowFailures + each.windowSlowCalls);
  return guardPanel('breakers', 'Circuit breakers', ['circuit-breakers'], severity, {
    maxRows: 6,
    columns: ['Name', 'Failing', 'Refused', 'State'],
    cells: each => [
      nameCell(each),
      h(`td.figure.${each.windowFailures ? 'failed' : 'muted'}`, {}, each.windowCalls ? `${each.windowFailures} of ${each.windowCalls}` : each.keys ? 'per key' : each.open ? 'not tried' : 'no calls'),
      perSecond(rate(each, 'refused'), 'refused'),
      h('td', {}, badge(tone(each), each.openKeys ? `${each.openKeys} of ${each.keys} open` : each.state)),
    ],
  });
}

export function limits() {
  const use = each => each.kind === 'bulkheads' ? [each.running, Number(setting(each, 'limit'))] : [each.used, each.capacity];
  // A limit with many keys, or one that is kept in Redis, has no single usage figure to show.
  const fullness = each => setting(each, 'per') || use(each)[0] == null ? null : Math.min(1, use(each)[0] / use(each)[1] || 0);
  const severity = each => (rate(each, 'refused', 'shadowed') ? 10 : 0) + (setting(each, 'mode') === 'shadow' ? 5 : 0) + Math.floor(fullness(each) * 4);
  const rule = each => (each.kind === 'bulkheads' ? `${setting(each, 'limit')} at once` : setting(each, 'rate') ?? 'by tier')
    + (setting(each, 'per') ? ` per ${setting(each, 'per')}` : '') + (each.waiting ? `, ${each.waiting} waiting` : '');
  return guardPanel('limits', 'Limits', ['rate-limits', 'bulkheads'], severity, {
    maxRows: 6,
    columns: ['Name', 'Admitted', 'Refused', 'In use'],
    cells: each => [
      nameCell(each, [rule(each), each.kind === 'rate-limits' && setting(each, 'per')
        && action('Cap a key', `Cap one key of ${each.name}`, () => askKeyLimit(each.name, setting(each, 'per')))]),
      perSecond(rate(each, 'admitted'), 'plain'),
      rate(each, 'shadowed') ? h('td.figure.muted', {}, `would ${number(rate(each, 'shadowed'))}/s`) : perSecond(rate(each, 'refused'), 'refused'),
      fullness(each) == null
        ? h('td.muted', {}, setting(each, 'shared') === 'true' ? 'in Redis' : each.keys == null ? 'per key' : `${number(each.keys)} ${each.keys === 1 ? 'key' : 'keys'}`)
        : h('td', {}, h('meter', { value: fullness(each), low: 0.7, high: 0.95, optimum: 0, 'aria-label': `${each.name} in use` }),
          h('small', {}, use(each).map(number).join(' of '))),
    ],
  });
}

export function others() {
  const problemRate = each => rate(each, 'timed-out', 'retried');
  return guardPanel('others', 'Timeouts and retries', ['timeouts', 'retries'], each => Math.sign(problemRate(each)), {
    maxRows: 4,
    cells: each => [
      nameCell(each),
      h('td.figure.muted', {}, setting(each, 'duration') ?? (setting(each, 'attempts') ? `${setting(each, 'attempts')} attempts` : 'set per method')),
      h('td', {}, problemRate(each)
        ? badge('warn', `${number(problemRate(each))}/s ${each.kind === 'retries' ? 'retried' : 'timed out'}`)
        : badge('quiet', !each.rates ? 'measuring' : each.kind === 'retries' ? 'no retries' : 'in time')),
    ],
  });
}

const simpleName = type => type.split(/[.$]/).at(-1);

export function events() {
  return panel('events', 'Recent events', {
    items: (data.events?.events ?? []).map(event => ({ ...event, key: String(event.id) })),
    missing: data.missing.events,
    note: onInstance(),
    empty: 'Nothing has happened yet.',
    maxRows: 5,
    cells: ({ at, type, source, detail, cause }) => {
      const [text, ...more] = splitReason(type === 'degraded' ? `failed, and its ${detail} was served` : cause ? detail.replace(cause, simpleName) : detail);
      return [
        h('td.when', {}, time(at)),
        h('td.text', {}, h('b', {}, source), ' ', text,
          more.length > 0 && h('details', {}, h('summary', {}, 'Who held it and who waited'), more.join('. ')),
          cause && !detail.includes(cause) && h('small', {}, simpleName(cause))),
      ];
    },
  });
}
