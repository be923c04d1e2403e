// Polls the endpoints, says when their data is stale, and redraws the page.

import { address, connect, own, probe, read, setup, whyReadOnly } from './api.js';
import { askSetting, switchesLocked } from './dialogs.js';
import * as panels from './panels.js';
import { traffic } from './traffic.js';
import { $, draw, option, time } from './view.js';

const LATE_MS = 4000;
const RATE_MS = 5000;

/** The latest reply of each source, and in `missing`, why a source has none. */
const data = { missing: {} };
let seconds = 60;

const sources = [
  { name: 'traffic', every: 1000, url: () => own(`traffic?seconds=${seconds}`) },
  { name: 'degradation', every: 1000, id: 'degradation', kinds: ['features'] },
  { name: 'guards', every: 2000, id: 'resilience', kinds: ['circuit-breakers', 'rate-limits', 'bulkheads', 'timeouts', 'retries'] },
  { name: 'events', every: 2000, id: 'resilience', rest: '/events' },
  { name: 'callers', every: 3000, id: 'resiliencecallers' },
  { name: 'changes', every: 3000, id: 'resiliencechanges' },
];

const pause = (millis, source = {}) => new Promise(resume => {
  source.wake = resume;
  setTimeout(resume, millis);
});

/** A source has one request in flight at most, so a slow server is asked less often. */
async function poll(source) {
  const url = source.url ?? (() => address(source.id, source.rest));
  data.missing[source.name] = url() ? 'Loading…' : `The endpoint ${source.id} is not exposed.`;
  while (url()) {
    source.again = false;
    if (!document.hidden) {
      const late = setTimeout(() => fail(source, {}), LATE_MS);
      await read(url()).then(reply => accept(source, reply), failure => fail(source, failure));
      clearTimeout(late);
    }
    if (!source.again) await pause(source.failure?.denied ? 30_000 : source.every, source);
  }
}

function accept(source, reply) {
  Object.assign(source, { failure: null, answeredAt: Date.now() });
  if (source.kinds) addRates(source, reply);
  data[source.name] = reply;
  delete data.missing[source.name];
  redraw();
}

function fail(source, failure) {
  source.failure = failure;
  if (!data[source.name]) {
    data.missing[source.name] = failure.denied ? `You are not allowed to read ${source.id}.` : 'No answer yet.';
  }
  redraw();
}

/** Turns each guard's running counts into rates over the last few seconds. */
function addRates(source, reply) {
  const now = performance.now();
  const kept = source.kept ?? [];
  source.kept = [...kept.filter((each, i) => now - each.at <= RATE_MS || i === kept.length - 1), { at: now, reply }];
  const [first] = source.kept;
  for (const kind of source.kinds) {
    for (const [name, guard] of Object.entries(reply[kind])) {
      const before = first.reply[kind][name]?.counts ?? guard.counts;
      guard.rates = Object.fromEntries(Object.entries(guard.counts).map(([outcome, count]) =>
        [outcome, Math.max(0, count - before[outcome]) * 1000 / (now - first.at || 1)]));
    }
  }
}

function refresh() {
  for (const source of sources) {
    source.again = true;
    source.wake?.();
  }
}

function drawConnection() {
  const failing = sources.filter(source => source.failure && (source.answeredAt || source === sources[0]));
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
  $('#edit').disabled = Boolean(why);
}

let frame;

function redraw() {
  frame ??= requestAnimationFrame(() => {
    frame = null;
    drawConnection();
    if (!setup.endpoints.resilienceconsole) return;
    drawAccess();
    draw($('#span'), [1, 5].map(minutes => option(`${minutes} min`, seconds === minutes * 60, false, () => {
      seconds = minutes * 60;
      refresh();
    })));
    draw($('#traffic'), traffic(data.traffic ?? [], seconds));
    Object.entries(panels).forEach(([id, panel]) => draw($(`#${id}`), panel(data)));
  });
}

$('#filter').oninput = redraw;
$('#edit').onclick = () => askSetting(data);
addEventListener('redraw', redraw);
addEventListener('written', refresh);
document.addEventListener('visibilitychange', refresh);
addEventListener('keydown', event => {
  if (event.key === '/' && !event.target.closest('input, dialog')) {
    event.preventDefault();
    $('#filter').focus();
  }
});

while (!await connect().then(() => true, failure => fail(sources[0], failure))) await pause(2000);
document.title = `${setup.application} · Resilience console`.replace(/^ · /, '');
draw($('#application'), setup.application);
draw($('#user'), setup.user);
sources.forEach(poll);
await probe();
redraw();
