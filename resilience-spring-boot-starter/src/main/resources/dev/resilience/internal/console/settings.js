// The dialogs that show a guard's settings, and change one setting or several.

import { whyReadOnly } from './api.js';
import { TEXT, ask, change, field, typed } from './dialog.js';
import { data } from './polling.js';
import { $, h, muted } from './view.js';

/** Every setting that has a value, by its full key. */
function allSettings() {
  const { instance, ...guards } = data.guards ?? {};
  const owners = Object.entries(guards).flatMap(([kind, members]) => members.settings && !members.settings.counts
    ? [[kind, members]]
    : Object.entries(members).map(([name, guard]) => [`${kind}.${name}`, guard]));
  return new Map(owners.flatMap(([owner, { settings }]) =>
    Object.entries(settings ?? {}).map(([name, setting]) => [`${owner}.${name}`, setting])));
}

function pick(key) {
  $('dialog [name=key]').value = key;
  const value = $('dialog [name=value]');
  value.value = allSettings().get(key)?.value ?? '';
  value.dispatchEvent(new Event('input', { bubbles: true }));
  value.focus();
  value.select();
}

/** Shows one guard's settings and edits one of them, or with no guard, edits any setting. */
export function askSetting(owner, methods = []) {
  const readOnly = whyReadOnly('resiliencechanges');
  const builtIn = ([, { from }]) => from === 'built-in default';
  const own = settings => [...settings].filter(([key]) => key.startsWith(`${owner}.`)).sort((a, b) => builtIn(a) - builtIn(b));
  ask(() => {
    const settings = allSettings();
    const now = settings.get(typed('key'));
    return {
      title: owner ?? 'Change a setting',
      body: [
        methods.length > 0 && h('p.muted.methods', {}, `Guards ${methods.join('; ')}`),
        owner && h('table', {}, h('tbody', {}, own(settings).map(([key, { value, from }]) => h('tr', {},
          h('th', { scope: 'row' }, h('button.link', { type: 'button', value: key, disabled: Boolean(readOnly), onclick: () => pick(key) }, key.slice(owner.length + 1))),
          h('td', {}, h('code', {}, value)),
          h('td.muted', {}, from))))),
        !readOnly && [
          h('div.fields', {},
            h('label.wide', {}, 'Setting', h('input', { ...TEXT, required: true, name: 'key', list: 'keys', value: owner && `${owner}.`, placeholder: 'rate-limits.api.rate' })),
            field('New value', 'value')),
          h('datalist', { id: 'keys' }, [...settings.keys()].map(value => h('option', { value }))),
          h('p.muted', { id: 'current' }, now ? `Now ${now.value}, from ${now.from}` : 'Any setting can be typed, also one that has no value yet.'),
        ],
      ],
      action: 'Change',
      readOnly,
      send: change({ key: typed('key'), value: typed('value') }),
    };
  });
  const main = !readOnly && own(allSettings()).find(([key]) => /\.(rate|limit|duration|attempts|failure-rate|priority)$/.test(key));
  if (main) pick(main[0]);
}

const EXAMPLE = 'rate-limits.search.rate=100/s\nhttp.rules.search.path=/api/search/**\nhttp.rules.search.limits=search';

export const askSettings = () => ask(() => ({
  title: 'Change several settings',
  body: [
    h('label', {}, 'One on each line, as in a .properties file',
      h('textarea', { ...TEXT, name: 'settings', rows: 7, required: true, placeholder: EXAMPLE })),
    muted('They become one version: all of them apply, or none. They can create rate limits and HTTP rules.'),
  ],
  action: 'Change all',
  send: change({ settings: $('dialog textarea')?.value }),
}));
