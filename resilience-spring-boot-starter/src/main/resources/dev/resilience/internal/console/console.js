// Starts the page, says when its data is stale, and redraws it.

import { connect, probe, setup, whyReadOnly } from './api.js';
import { callers, refusals } from './callers.js';
import { changes } from './changes.js';
import { fleet, instances } from './fleet.js';
import { breakers, events, features, limits, others } from './guards.js';
import { history } from './history.js';
import { askRouteLimit } from './limits.js';
import { overload, resources } from './overload.js';
import { balanced, data, fail, pause, poll, query, refresh, search, sources } from './polling.js';
import { askSetting, askSettings } from './settings.js';
import { switches, switchesLocked } from './switches.js';
import { traffic, trafficScope } from './traffic.js';
import { $, draw, option, redraw, time } from './view.js';

/** Each is drawn into the element with its name as the id. */
const panels = {
  overload, switches, traffic, 'traffic-scope': trafficScope, instances, features, breakers, limits, others, resources, events,
  callers, refusals, changes, history,
};

const SHORTCUTS = { '/': '#filter', r: '#search input', c: '#changes', h: '#history' };

function drawConnection() {
  const failing = sources.filter(source => source.failure && !source.slow && (source.answeredAt || source === sources[0]));
  const since = Math.min(...failing.map(source => source.answeredAt ?? Infinity));
  const { denied, status } = failing[0]?.failure ?? {};
  const cause = denied ? 'Your session has ended: reload the page.'
    : status ? `The server answers with status ${status}.` : 'The server is not answering.';
  draw($('#stale'), failing.length > 0 && [cause, since < Infinity && ` What you see is from ${time(since)}.`]);
  draw($('#live'), failing.length ? 'Stale' : data.traffic ? 'Live' : 'Connecting');
  $('#live').className = `badge ${failing.length ? 'bad' : data.traffic ? 'good' : 'plain'}`;
  document.body.classList.toggle('stale', failing.length > 0);
}

function drawAccess() {
  const why = whyReadOnly('resiliencechanges');
  const causes = [...new Set([switchesLocked(), why])].filter(Boolean).join(', and ');
  draw($('#access'), why && `${switchesLocked() ? 'Read-only' : 'Only the switches can be changed'}: ${causes}.`);
  draw($('#balanced'), balanced() && !setup.fleet
    && 'Replies come from several instances, and a change reaches only one of them. Use the Redis store, or open one instance\'s own address.');
  document.querySelectorAll('.actions button').forEach(button => { button.disabled = Boolean(why); });
  $('[href="#instances"]').hidden = !fleet();
}

let frame;

addEventListener('redraw', () => {
  frame ??= requestAnimationFrame(() => {
    frame = null;
    drawConnection();
    if (!setup.endpoints.resilienceconsole) return;
    drawAccess();
    draw($('#span'), [1, 5].map(minutes => option(`${minutes} min`, query.seconds === minutes * 60, false, () => {
      query.seconds = minutes * 60;
      refresh();
    })));
    const section = document.activeElement.closest('section');
    Object.entries(panels).forEach(([id, panel]) => draw($(`#${id}`), panel()));
    // When the focused row is removed, the focus moves to its panel.
    if (document.activeElement === document.body) section?.focus({ preventScroll: true });
  });
});

$('#filter').oninput = redraw;
$('#edit').onclick = () => askSetting();
$('#edit-many').onclick = () => askSettings();
$('#limit-route').onclick = () => askRouteLimit();
$('#search').onsubmit = event => {
  event.preventDefault();
  search($('#search input').value.trim());
};
$('#search input').oninput = event => event.target.value || search('');
document.addEventListener('visibilitychange', refresh);
addEventListener('keydown', event => {
  const target = SHORTCUTS[event.key];
  if (target && !event.ctrlKey && !event.metaKey && !event.altKey && !$('dialog').open && !event.target.closest('input')) {
    event.preventDefault();
    $(target).focus();
  }
});

while (!await connect().then(() => true, failure => fail(sources[0], failure))) await pause(2000);
document.title = `${setup.application} · Resilience console`.replace(/^ · /, '');
draw($('#application'), setup.application);
draw($('#user'), setup.user);
sources.forEach(poll);
await probe();
redraw();
