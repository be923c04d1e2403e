// Every write goes through one dialog, which says what will happen first. Polling never touches it.

import { whyReadOnly, write } from './api.js';
import { $, draw, h, muted, plural } from './view.js';

const form = $('dialog form');
const RANKS = ['all', 'P1', 'P2', 'P3', 'none'];
let hideTimer;

$('#cancel').onclick = () => $('dialog').close();

/** Opens the dialog. `send` is given the reason, expiry and scope, and makes the write. */
function ask(data, { title, body, action, send, readOnly = '', local }) {
  draw($('#dialog-body'));
  form.reset();
  draw($('#dialog-title'), title);
  draw($('#dialog-body'), body);
  draw($('#apply'), action);
  draw($('#problem'));
  draw($('#scope'), readOnly ? `Read-only: ${readOnly}.` : data.changes?.scope);
  $('dialog fieldset').hidden = $('#apply').hidden = $('#apply').disabled = Boolean(readOnly);
  $('#local').hidden = local !== undefined;
  form.ariaBusy = 'false';
  const submit = async event => {
    event.preventDefault();
    if (form.ariaBusy === 'true') return;
    form.ariaBusy = 'true';
    draw($('#problem'));
    try {
      const reply = await send({
        reason: form.elements.reason.value.trim() || undefined,
        expiresIn: form.elements.expiresIn.value.trim() || undefined,
        local: (local ?? form.elements.local.checked) || undefined,
      });
      if (stillOpen()) $('dialog').close();
      announce(`Done, as version ${reply.version}. ${reply.scope}`);
    } catch (failure) {
      if (stillOpen()) draw($('#problem'), failure.message);
      else announce(failure.message);
    }
    if (stillOpen()) form.ariaBusy = 'false';
    dispatchEvent(new Event('written'));
  };
  // A slow answer can come when the operator has moved on to another dialog.
  const stillOpen = () => $('dialog').open && form.onsubmit === submit;
  form.onsubmit = submit;
  $('dialog').showModal();
  (readOnly ? $('#cancel') : form.elements.key?.value ? form.elements.value : form.elements.key ?? form.elements.reason).focus();
}

function announce(text) {
  draw($('#done'), text);
  clearTimeout(hideTimer);
  hideTimer = setTimeout(() => draw($('#done')), 6000);
}

/** The switches can be written through either endpoint. */
export const switchesLocked = () => whyReadOnly('resiliencechanges') && whyReadOnly('degradation');

const setSwitch = (path, body, key, value) => notes => whyReadOnly('degradation')
  ? write('resiliencechanges', '', { key, value, ...notes })
  : write('degradation', path, { ...body, ...notes });

const reaches = (level, priority) => RANKS.indexOf(level) <= Number(priority[1]);

function named(id, title, features) {
  return features.length > 0 && h('div', { id },
    h('h3', {}, `${title} (${features.length})`),
    h('ul.chips', { tabindex: features.length > 20 && 0 },
      features.map(([name, { priority }]) => h('li', {}, h('span.priority', {}, priority), name))));
}

/** A feature whose mode is shadow or off is not stopped by any switch. */
const obeys = (data, name) => (data.guards?.features[name]?.settings.mode?.value ?? 'enforce') === 'enforce';

export function askLevel(data, level) {
  const features = Object.entries(data.degradation.features);
  const where = test => features.filter(([name, feature]) =>
    test(feature, reaches(level, feature.priority), obeys(data, name) && feature.switch === 'auto'));
  const off = where((feature, reached, follows) => reached && follows && feature.available);
  const on = where((feature, reached, follows) => !reached && follows && !feature.available);
  ask(data, {
    title: level === 'none' ? 'End the degradation level' : `Switch off ${level}${level === 'P3' ? '' : ' and below'}`,
    body: [
      named('goes-off', 'Will be switched off', off),
      named('comes-back', 'Will come back', on),
      named('exempt', 'Will stay on, by their own switch or mode', where((feature, reached, follows) => reached && !follows && feature.available)),
      muted(off.length ? 'Callers get a stale value or a fallback where there is one, and otherwise an error.'
        : on.length ? '' : 'No feature changes.'),
    ],
    action: off.length ? `Switch off ${plural(off.length, 'feature')}` : 'Set the level',
    send: setSwitch('', { level }, 'degradation.level', level),
  });
}

export function askReadOnly(data, readOnly) {
  const reached = Object.entries(data.degradation.features)
    .filter(([name, feature]) => reaches(readOnly, feature.priority) && obeys(data, name));
  ask(data, {
    title: { none: 'Allow all writes', all: 'Stop all writes, including those of P0' }[readOnly] ?? `Stop the writes of ${readOnly} and below`,
    body: [
      named('goes-off', 'Will stop writing', reached.filter(([, feature]) => feature.writes)),
      muted('This affects only the methods marked writes = true. Reads continue.'),
    ],
    action: readOnly === 'none' ? 'Allow writes' : 'Stop writes',
    send: setSwitch('', { readOnly }, 'degradation.read-only', readOnly),
  });
}

export function askFeature(data, name, state) {
  ask(data, {
    title: `Set ${name} to ${state}`,
    body: muted({
      auto: 'It follows the level, and can be shed under overload.',
      on: 'It stays on at any level, and is not shed under overload.',
      off: 'Its callers get a stale value or a fallback if there is one, and otherwise an error.',
    }[state]),
    action: `Set to ${state}`,
    send: setSwitch(`/${encodeURIComponent(name)}`, { state }, `features.${name}.state`, state),
  });
}

/** Every setting that has a value, by its full key. */
function settingsOf(guards = {}) {
  const owners = Object.entries(guards).flatMap(([kind, members]) => members.settings && !members.settings.counts
    ? [[kind, members]]
    : Object.entries(members).map(([name, guard]) => [`${kind}.${name}`, guard]));
  return new Map(owners.flatMap(([owner, { settings }]) =>
    Object.entries(settings ?? {}).map(([name, setting]) => [`${owner}.${name}`, setting])));
}

/** Shows one guard's settings and edits one of them, or with no guard, edits any setting. */
export function askSetting(data, owner, methods = []) {
  const settings = settingsOf(data.guards);
  const builtIn = ([, { from }]) => from === 'built-in default';
  const own = [...settings].filter(([key]) => key.startsWith(`${owner}.`)).sort((a, b) => builtIn(a) - builtIn(b));
  const readOnly = whyReadOnly('resiliencechanges');
  const describe = () => {
    const now = settings.get(form.elements.key.value.trim());
    draw($('#current'), now ? `Now ${now.value}, from ${now.from}` : 'Any setting can be typed, also one that has no value yet.');
  };
  const pick = key => {
    form.elements.key.value = key;
    form.elements.value.value = settings.get(key).value;
    form.elements.value.focus();
    form.elements.value.select();
    describe();
  };
  const text = { required: true, autocomplete: 'off', autocapitalize: 'none', spellcheck: 'false' };
  ask(data, {
    title: owner ?? 'Change a setting',
    body: [
      methods.length > 0 && h('p.muted.methods', {}, `Guards ${methods.join('; ')}`),
      own.length > 0 && h('table', {}, h('tbody', {}, own.map(([key, { value, from }]) => h('tr', {},
        h('th', { scope: 'row' }, h('button.link', { type: 'button', value: key, disabled: Boolean(readOnly), onclick: () => pick(key) }, key.slice(owner.length + 1))),
        h('td', {}, h('code', {}, value)),
        h('td.muted', {}, from))))),
      !readOnly && [
        h('div.fields', {},
          h('label.wide', {}, 'Setting', h('input', { ...text, name: 'key', list: 'keys', value: owner && `${owner}.`, placeholder: 'rate-limits.api.rate', oninput: describe })),
          h('label', {}, 'New value', h('input', { ...text, name: 'value', required: false }))),
        h('datalist', { id: 'keys' }, [...settings.keys()].map(value => h('option', { value }))),
        h('p.muted', { id: 'current' }),
      ],
    ],
    action: 'Change',
    readOnly,
    send: notes => write('resiliencechanges', '', { key: form.elements.key.value.trim(), value: form.elements.value.value, ...notes }),
  });
  if (readOnly) return;
  describe();
  const main = own.find(([key]) => /\.(rate|limit|duration|attempts|failure-rate|priority)$/.test(key));
  if (main) pick(main[0]);
}

export function askReset(data, { key, value, local }) {
  ask(data, {
    title: `Reset ${key}`,
    body: muted(`The change to ${value ?? 'unset'} is removed, and the setting returns to its configured value.`),
    action: 'Reset',
    local,
    send: notes => write('resiliencechanges', '', { key, reset: true, ...notes }),
  });
}

export const edit = (key, from, to) =>
  h('p.edit', {}, h('code', {}, key), ' ', h('span.muted', {}, `${from ?? 'unset'} → `), h('b', {}, to ?? 'unset'));

/** Undoes this version, and every later one of the same history. A rollback skips refreshes. */
export function askRollback(data, { version, local }) {
  const undone = data.changes.history.filter(each => each.local === local && each.version >= version && each.action !== 'refresh');
  const net = new Map();
  for (const change of undone.flatMap(each => each.edits)) {
    net.set(change.key, [net.has(change.key) ? net.get(change.key)[0] : change.new, change.old]);
  }
  ask(data, {
    title: version > 1 ? `Roll back to version ${version - 1}` : 'Roll back to before any change',
    body: [
      h('div', { id: 'undone' }, [...net].filter(([, [from, to]]) => from !== to).map(([key, values]) => edit(key, ...values))),
      muted(`This undoes ${plural(undone.length, 'version')}, as a new version. A change that has since expired does not return.`),
    ],
    action: 'Roll back',
    local,
    send: notes => write('resiliencechanges', '', { rollbackTo: version - 1, ...notes }),
  });
}
