// The dialogs that put a new limit on a route, one key or one caller. Each shows the settings that it will write.

import { setup } from './api.js';
import { ask, change, check, choose, field, typed } from './dialog.js';
import { data } from './polling.js';
import { squash } from './table.js';
import { h, muted, time } from './view.js';

/** A limit needs a rate for all callers. This one is never reached, so only the limit's overrides have an effect. */
const OUT_OF_REACH = '1000000/s';
const MAX_NAME_LENGTH = 40;
const COUNTED = [['', 'All callers together'], ['ip', 'Each address'], ['user', 'Each user'], ['tenant', 'Each tenant']];

/** Escapes as in a .properties file, so that no text can end its key or begin another line. */
const line = ([key, value]) => [[key, /[\\\s:=#!]/g], [value, /[\\\n\r\f]/g]]
  .map(([text, special]) => text.replace(special, each => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`))
  .join('=');

/** The content of a dialog that writes those of these settings that have a value, as one version. */
function writing(title, fields, settings) {
  const pairs = Object.entries(settings).filter(([, value]) => value).map(([key, value]) => [key, String(value)]);
  return {
    title,
    body: [fields, h('div', { id: 'preview', key: 'preview' }, pairs.map(([key, value]) => h('p', {}, h('code', {}, `${key} = `, h('b', {}, value)))))],
    action: typed('shadow') ? 'Try in shadow' : 'Limit',
    send: change({ settings: pairs.map(line).join('\n') }),
  };
}

/** A name that no limit or rule has, since a write to an existing name would change that one. */
function freeName(wish) {
  const keys = [
    ...Object.keys(data.guards ?? {}),
    ...Object.keys(data.guards?.['rate-limits'] ?? {}).map(name => `rate-limits.${name}`),
    ...(data.changes?.changes ?? []).map(each => each.key),
  ];
  const taken = new Set(keys.map(key => squash(key.match(/^(?:rate-limits|http\.rules)\.([^.]+)/)?.[1] ?? '')));
  let name = wish;
  for (let n = 2; taken.has(squash(name)); n++) name = `${wish}-${n}`;
  return name;
}

const under = (owner, settings) => Object.fromEntries(Object.entries(settings).map(([key, value]) => [`${owner}.${key}`, value]));

const mode = () => typed('shadow') && 'shadow';

const created = (name, limit, rule) => ({
  ...under(`rate-limits.${name}`, { ...limit, shared: typed('shared'), mode: mode() }),
  ...under(`http.rules.${name}`, { ...rule, limits: name }),
});

const rateField = () => field('Rate', 'rate', { required: true, placeholder: '100/s, or 20/m' });

const newLimitOptions = () => [
  check('Try it in shadow: count what it would refuse, and refuse nothing', 'shadow'),
  setup.fleet && check('Count across all instances, in Redis. Otherwise each allows this rate', 'shared'),
];

const wholeLimitInShadow = name => check(`Try it in shadow: ${name} then refuses nobody, until you enforce it again`, 'shadow');

export const askRouteLimit = () => ask(() => {
  const words = typed('path').toLowerCase().replace(/\{[^}]*\}/g, '').slice(0, MAX_NAME_LENGTH).match(/[a-z][a-z0-9]*/g);
  return writing('Limit a route', h('div.fields', {},
    field('Path', 'path', { required: true, placeholder: '/api/search/**' }),
    rateField(),
    choose('Counted for', 'per', COUNTED),
    field('Methods', 'methods', { placeholder: 'all if empty' }),
    field('Except these paths', 'exclude', { placeholder: 'none if empty' }),
    newLimitOptions(),
  ), typed('path') && created(freeName(words?.join('-') ?? 'route'),
    { rate: typed('rate'), per: typed('per') },
    { path: typed('path'), methods: typed('methods'), exclude: typed('exclude') }));
});

export const askKeyLimit = (name, per) => ask(() => writing(`Cap one key of ${name}`, [
  muted(`${name} counts by ${per}. The key is exact text, and all other keys keep their rate.`),
  h('div.fields', {}, field('Key', 'one', { required: true }), rateField(), wholeLimitInShadow(name)),
], typed('one') && under(`rate-limits.${name}`, { [`overrides[${typed('one')}]`]: typed('rate'), mode: mode() })));

/** Why a cap in this limit would not work as the operator expects, or ''. */
function caveat(name) {
  const limitMode = data.guards?.['rate-limits'][name]?.settings.mode?.value ?? 'enforce';
  const rate = data.changes?.changes.find(each => each.key === `rate-limits.${name}.rate` && each.created);
  return limitMode !== 'enforce' ? ` (${limitMode}: refuses nobody)` : rate?.expires ? ` (ends at ${time(rate.expires)})` : '';
}

/** Caps a caller in a new limit on all paths, or in one that already counts by that caller. */
export function askCallerLimit(caller, { per, key, limits }) {
  const wish = `one-${per}`;
  const [earlier, others] = [true, false].map(own => limits.filter(each => (each.name.startsWith(wish) && !caveat(each.name)) === own));
  const existing = ({ name }) => [name, `The limit ${name}${caveat(name)}`];
  const places = [...earlier.map(existing), ...per ? [['', 'A new limit on all paths']] : [], ...others.map(existing)];
  ask(() => {
    const place = document.querySelector('dialog [name=place]')?.value ?? places[0][0];
    const limit = limits.find(each => each.name === place);
    return writing(`Limit ${caller}`,
      h('div.fields', {}, rateField(), choose('In', 'place', places), limit ? wholeLimitInShadow(limit.name) : newLimitOptions()),
      limit ? { [limit.setting]: typed('rate'), [`rate-limits.${limit.name}.mode`]: mode() }
        : created(freeName(wish), { rate: OUT_OF_REACH, per, [`overrides[${key}]`]: typed('rate') }, { path: '/**' }));
  });
}
