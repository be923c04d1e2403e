// Keeps the latest reply of each endpoint. Behind a load balancer, any reply may come from any instance.

import { address, own, read, setup } from './api.js';
import { redraw } from './view.js';

const LATE_MS = 4000;
const RATE_MS = 5000;
/** How long one instance's reply stays on the page while others answer, so that the panels do not flicker. */
const HOLD_MS = 5000;
/** How long after a change of instance the page still assumes that it is behind a load balancer. */
const BALANCED_MS = 60_000;
const MAX_INSTANCES = 200;
const MAX_REFRESH_WAIT_MS = 2000;
/** A change reaches all instances within this time. */
const SPREAD_MS = 1000;

/** The latest reply of each source, and in `missing`, why a source has none. */
export const data = { missing: {} };

/**
 * What the operator asks for: the seconds of traffic, the words that refusals must contain, and the instance to follow.
 */
export const query = { seconds: 60, words: '', instance: null };

const changes = { name: 'changes', every: 3000, id: 'resiliencechanges' };

const refusals = {
  name: 'refusals', every: 5000, id: 'resiliencecallers', slow: true,
  url: () => address('resiliencecallers', `/refusals?q=${encodeURIComponent(query.words)}`),
};

export const sources = [
  { name: 'traffic', every: 1000, url: () => own(`traffic?seconds=${query.seconds}`), instance: reply => reply.at(-1)?.instance },
  { name: 'fleet', every: 2000, url: () => setup.fleet && own(`fleet?seconds=${query.seconds}`) },
  { name: 'degradation', every: 1000, id: 'degradation', instance: reply => reply.instance?.name, kinds: ['features'] },
  {
    name: 'guards', every: 2000, id: 'resilience', instance: reply => reply.instance?.name,
    kinds: ['circuit-breakers', 'rate-limits', 'bulkheads', 'timeouts', 'retries'],
  },
  { name: 'events', every: 2000, id: 'resilience', rest: '/events' },
  { name: 'callers', every: 3000, id: 'resiliencecallers', instance: reply => reply.instance },
  changes,
  refusals,
].map(source => Object.assign(source, { waiting: [], readings: new Map() }));

let switchedAt = -Infinity;

/** Whether replies have lately come from more than one instance. */
export const balanced = () => performance.now() - switchedAt < BALANCED_MS;

export const pause = (millis, source = {}) => new Promise(resume => {
  source.wake = resume;
  setTimeout(resume, millis);
});

/** A source has one request in flight at most, so a slow server is asked less often. A second call replaces the first. */
export async function poll(source) {
  const run = source.run = {};
  const url = source.url ?? (() => address(source.id, source.rest));
  data.missing[source.name] = url() ? 'Loading…' : `The endpoint ${source.id} is not exposed.`;
  while (url() && source.run === run) {
    const waiting = source.waiting.splice(0);
    if (!document.hidden) {
      const late = !source.slow && setTimeout(() => fail(source, {}), LATE_MS);
      const [settle, outcome] = await read(url()).then(reply => [accept, reply], failure => [fail, failure]);
      clearTimeout(late);
      if (source.run !== run) return;
      if (waiting.length) source.shownAt = 0;
      settle(source, outcome);
    }
    waiting.forEach(resume => resume());
    if (!source.waiting.length) await pause(source.failure?.denied ? 30_000 : source.every, source);
  }
}

/** The instance whose replies the panels prefer: the chosen one, else one with a problem, else the current one. */
function preferredInstance() {
  const live = data.fleet?.instances?.filter(each => each.state === 'live') ?? [];
  const preferred = live.find(each => each.name === query.instance) ?? live.find(each => each.shedding) ?? live.find(each => each.openBreakerCount);
  return preferred?.name ?? sources[0].shown;
}

function accept(source, reply) {
  const instance = source.instance?.(reply);
  if (instance && instance !== setup.instance) {
    setup.instance = instance;
    switchedAt = performance.now();
  }
  // The history follows at once when the switches show a version that it lacks.
  if (source.name === 'degradation' && reply.version > data.changes?.version) changes.wake?.();
  Object.assign(source, { failure: null, answeredAt: Date.now() });
  if (source.kinds) addRates(source, reply);
  const newer = reply.version > data[source.name]?.version;
  if (newer || instance === source.shown || instance === preferredInstance() || !(Date.now() - source.shownAt < HOLD_MS)) {
    Object.assign(source, { shown: instance, shownAt: Date.now() });
    data[source.name] = reply;
  }
  delete data.missing[source.name];
  redraw();
}

/** A slow source is a search. Its failure is shown in its panel, and does not make the page stale. */
export function fail(source, failure) {
  source.failure = failure;
  if (source.slow) delete data[source.name];
  if (!data[source.name]) {
    data.missing[source.name] = failure.denied ? `You are not allowed to read ${source.id ?? 'the console'}.`
      : failure.reason ?? (failure.status ? `The server answers with status ${failure.status}.` : 'The server has not answered yet.');
  }
  redraw();
}

/** Turns each guard's running counts into `rates`, from the second reply of the same process on. */
function addRates({ readings, kinds }, reply) {
  const id = reply.instance?.id;
  const now = performance.now();
  const guards = kinds.flatMap(kind => Object.entries(reply[kind]).map(([name, guard]) => [`${kind}.${name}`, guard]));
  const kept = (readings.get(id) ?? []).filter((each, i, all) => now - each.at <= RATE_MS || i === all.length - 1);
  readings.delete(id);
  readings.set(id, [...kept, { at: now, counts: new Map(guards.map(([key, guard]) => [key, guard.counts])) }]);
  if (readings.size > MAX_INSTANCES) readings.delete(readings.keys().next().value);
  for (const [key, guard] of guards) {
    const first = kept.find(each => each.counts.has(key));
    guard.rates = first && Object.fromEntries(Object.entries(guard.counts).map(([outcome, count]) =>
      [outcome, Math.max(0, count - (first.counts.get(key)[outcome] ?? 0)) * 1000 / (now - first.at || 1)]));
  }
}

/** Asks everything again. Resolves when the page holds what the server has now, or has waited long enough for it. */
export function refresh() {
  const answers = sources.map(source => new Promise(resume => {
    if (source.slow || !data[source.name]) resume();
    if (source.wake) source.waiting.push(resume);
    source.wake?.();
  }));
  return Promise.race([Promise.all(answers), pause(MAX_REFRESH_WAIT_MS)]);
}

/** As `refresh`, once any instance that may answer has the change that was just written. */
export async function refreshAfterWrite() {
  if (setup.fleet && balanced()) await pause(SPREAD_MS);
  await refresh();
}

export function search(words) {
  query.words = words;
  delete data.refusals;
  poll(refusals);
  redraw();
}
