// The level, read-only mode and each feature's switch, with dialogs that name the features that they will reach.

import { whyReadOnly, write } from './api.js';
import { ask, change } from './dialog.js';
import { data } from './polling.js';
import { andBelow, h, muted, option, plural } from './view.js';

const RANKS = ['all', 'P1', 'P2', 'P3', 'none'];

/** The switches can be written through either endpoint. */
export const switchesLocked = () => whyReadOnly('resiliencechanges') && whyReadOnly('degradation');

export function switches() {
  const group = (id, label, now, values, open) => h('div', { id, role: 'group', 'aria-label': label },
    h('span.muted', {}, label),
    h(`div.choice${now === 'none' ? '' : '.engaged'}`, {},
      values.map(value => option(value, value === now, Boolean(switchesLocked()), () => open(value)))));
  return data.degradation && [
    group('level', 'Level: switch off from', data.degradation.level, ['none', 'P3', 'P2', 'P1'], askLevel),
    group('read-only', 'Stop writes from', data.degradation.readOnly, ['none', 'P3', 'P2', 'P1', 'all'], askReadOnly),
  ];
}

const askSwitch = describe => ask(describe, data.degradation);

const setSwitch = (path, body, key, value) => whyReadOnly('degradation')
  ? change({ key, value })
  : notes => write('degradation', path, { ...body, ...notes });

const reaches = (level, priority) => RANKS.indexOf(level) <= Number(priority[1]);

function named(id, title, features) {
  return features.length > 0 && h('div', { id },
    h('h3', {}, `${title} (${features.length})`),
    h('ul.chips', { tabindex: features.length > 20 && 0 },
      features.map(([name, { priority }]) => h('li', {}, h('span.priority', {}, priority), name))));
}

/** A feature whose mode is shadow or off is not stopped by any switch. */
const obeys = name => (data.guards?.features[name]?.settings.mode?.value ?? 'enforce') === 'enforce';

const askLevel = level => askSwitch(() => {
  const where = test => Object.entries(data.degradation.features).filter(([name, feature]) =>
    test(feature, reaches(level, feature.priority), obeys(name) && feature.switch === 'auto'));
  const off = where((feature, reached, follows) => reached && follows && feature.available);
  const on = where((feature, reached, follows) => !reached && follows && !feature.available);
  return {
    title: level === 'none' ? 'End the degradation level' : `Switch off ${andBelow(level)}`,
    body: [
      named('goes-off', 'Will be switched off', off),
      named('comes-back', 'Will come back', on),
      named('exempt', 'Will stay on, by their own switch or mode', where((feature, reached, follows) => reached && !follows && feature.available)),
      muted(off.length ? 'Callers get a stale value or a fallback where there is one, and otherwise an error.'
        : on.length ? '' : 'No feature changes.'),
    ],
    action: off.length ? `Switch off ${plural(off.length, 'feature')}` : 'Set the level',
    send: setSwitch('', { level }, 'degradation.level', level),
  };
});

const askReadOnly = readOnly => askSwitch(() => ({
  title: { none: 'Allow all writes', all: 'Stop all writes, including those of P0' }[readOnly] ?? `Stop the writes of ${andBelow(readOnly)}`,
  body: [
    named('goes-off', 'Will stop writing', Object.entries(data.degradation.features)
      .filter(([name, feature]) => feature.writes && reaches(readOnly, feature.priority) && obeys(name))),
    muted('This affects only the methods marked writes = true. Reads continue.'),
  ],
  action: readOnly === 'none' ? 'Allow writes' : 'Stop writes',
  send: setSwitch('', { readOnly }, 'degradation.read-only', readOnly),
}));

export const askFeature = (name, state) => askSwitch(() => ({
  title: `Set ${name} to ${state}`,
  body: muted({
    auto: 'It follows the level, and can be shed under overload.',
    on: 'It stays on at any level, and is not shed under overload.',
    off: 'Its callers get a stale value or a fallback if there is one, and otherwise an error.',
  }[state]),
  action: `Set to ${state}`,
  send: setSwitch(`/${encodeURIComponent(name)}`, { state }, `features.${name}.state`, state),
}));
