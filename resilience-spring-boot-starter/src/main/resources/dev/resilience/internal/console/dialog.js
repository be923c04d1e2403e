// Every write goes through one dialog, which says what will happen first. Polling never touches it.

import { setup, write } from './api.js';
import { balanced, data, refresh, refreshAfterWrite } from './polling.js';
import { describeVersion } from './version.js';
import { $, draw, h } from './view.js';

const dialog = $('dialog');
const form = $('dialog form');
const NOTICE_MS = 6000;
const MS_PER_CHARACTER = 50;
let hideTimer;

$('#cancel').onclick = () => dialog.close();

/** What is typed or chosen in the open dialog. */
export function typed(name) {
  const input = form.elements.namedItem(name);
  return input?.type === 'checkbox' ? input.checked : input?.value.trim() ?? '';
}

export const TEXT = { autocomplete: 'off', autocapitalize: 'none', spellcheck: 'false' };

export const field = (label, name, attributes) => h('label', { key: name }, label, h('input', { ...TEXT, name, ...attributes }));

export const check = (label, name) => h('label.check', { key: name }, h('input', { name, type: 'checkbox' }), label);

/** `options` are pairs of a value and its text. The first is chosen at the start. */
export const choose = (label, name, options) =>
  h('label', { key: name }, label, h('select', { name }, options.map(([value, text]) => h('option', { key: value, value }, text))));

/** A `send` that posts this action to the endpoint for changes. */
export const change = body => notes => write('resiliencechanges', '', { ...body, ...notes });

/**
 * Opens the dialog. `describe` gives its content. It is asked again after each input, and after a 409, with the
 * versions that others have written meanwhile. Its `send` is given the reason, expiry, scope and version, and makes the
 * write. `shown` is the reply that the content comes from. The write succeeds only while that reply's version is the
 * latest.
 */
export function ask(describe, shown = data.changes ?? data.degradation) {
  const seen = { stored: shown?.version, local: shown?.localVersion };
  const newer = [];
  const [opener, section] = [document.activeElement, document.activeElement.closest('section')];
  let content;
  const show = () => {
    const { title, body, action, readOnly, local, permanent } = content = describe(newer);
    draw($('#dialog-title'), title);
    draw($('#dialog-body'), body);
    draw($('#apply'), action);
    draw($('#scope'), readOnly ? `Read-only: ${readOnly}.`
      : local ?? typed('local') ? 'This is for this instance only, and is lost at a restart.' : data.changes?.scope);
    $('dialog fieldset').hidden = $('#apply').hidden = $('#apply').disabled = Boolean(readOnly);
    $('#expiry').hidden = Boolean(permanent);
    // Behind a load balancer, nobody can tell which instance a write will reach.
    $('#local').hidden = local !== undefined || (setup.fleet && balanced());
  };
  const submit = async event => {
    event.preventDefault();
    if (form.ariaBusy === 'true') return;
    form.ariaBusy = 'true';
    draw($('#problem'));
    const local = (content.local ?? typed('local')) || undefined;
    const history = local ? 'local' : 'stored';
    const notes = { reason: typed('reason') || undefined, expiresIn: typed('expiresIn') || undefined, local, ifVersion: seen[history] };
    const outcome = await content.send(notes).catch(failure => failure);
    // The next dialog must start from the version that this one wrote.
    await (outcome instanceof Error && !outcome.conflict ? refresh() : refreshAfterWrite());
    if (stillOpen()) form.ariaBusy = 'false';
    if (!(outcome instanceof Error)) {
      if (stillOpen()) dialog.close();
      announce(done(outcome));
    } else if (!stillOpen()) {
      announce(outcome.message);
    } else {
      if (outcome.conflict) {
        seen[history] = outcome.conflict.version;
        newer.unshift(...outcome.conflict.newer);
      }
      show();
      draw($('#problem'), problem(outcome, content.action));
      $('#problem').focus();
    }
  };
  // A slow answer can come when the operator has moved on to another dialog.
  const stillOpen = () => dialog.open && form.onsubmit === submit;
  draw($('#dialog-body'));
  draw($('#problem'));
  draw($('#done'));
  form.reset();
  Object.assign(form, { onsubmit: submit, oninput: show, ariaBusy: 'false' });
  dialog.onclose = () => dialog.open || opener.isConnected || section?.focus({ preventScroll: true });
  show();
  dialog.showModal();
  const inputs = [...form.querySelectorAll('input, textarea')];
  (content.readOnly ? $('#cancel') : inputs.find(input => !input.value) ?? inputs[0]).focus();
}

function problem({ conflict, message }, action) {
  return !conflict?.newer.length ? message : [
    h('b', {}, 'Nothing was changed, because these versions were written meanwhile:'),
    h('div', { id: 'newer' }, conflict.newer.map(each => h('div', {}, describeVersion(each, `v${each.version}, `)))),
    `If you still want it, press ${action} again.`,
  ];
}

function done({ version, edits, note, scope }) {
  const effect = edits?.length === 0 ? `Recorded as version ${version}, but no current value has changed.` : `Done, as version ${version}.`;
  return `${effect} ${note ?? scope}`;
}

function announce(text) {
  draw($('#done'), text);
  clearTimeout(hideTimer);
  hideTimer = setTimeout(() => draw($('#done')), Math.max(NOTICE_MS, text.length * MS_PER_CHARACTER));
}
