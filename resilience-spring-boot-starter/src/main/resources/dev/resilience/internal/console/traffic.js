// A card for each priority, with its traffic and latency drawn as SVG.

import { fleet } from './fleet.js';
import { data, query } from './polling.js';
import { onInstance } from './table.js';
import { duration, h, muted, number, percent, plural, sum } from './view.js';

const LANES = [['P0', 'Core path'], ['P1', 'Important'], ['P2', 'Helpful'], ['P3', 'Extra'], ['none', 'No priority']];
const [SERVED, REFUSED, FAILED, P50, P95, P99] = [0, 1, 2, 3, 4, 5];
const AVERAGED = 5;

/** Percentiles cannot be summed, so latency is always one instance's. */
export function traffic() {
  if (!data.traffic?.length) return muted(data.missing.traffic ?? 'The first second is being measured.');
  return LANES.map((_, lane) => card(lane, pointsOf(summed() ?? data.traffic, lane), pointsOf(data.traffic, lane)));
}

const summed = () => fleet()?.traffic.length ? fleet().traffic : null;

export function trafficScope() {
  const one = onInstance(data.traffic?.at(-1)?.instance);
  return summed() ? `of ${plural(summed().at(-1).instances, 'instance')}; latency ${one}` : one;
}

const pointsOf = (samples, lane) => samples.map(({ at: time, shedding, lanes }) => ({
  x: 100 + (time - samples.at(-1).at) / (query.seconds - 1) / 10,
  shed: lane < 4 && shedding >= 4 - lane,
  figures: lanes[lane],
}));

const total = (point, upTo = FAILED) => sum(point.figures.slice(0, upTo + 1));

function latencies(points) {
  const { figures } = points.at(-1);
  if (figures[P50] == null) {
    const cause = points.slice(-AVERAGED).some(point => point.figures[REFUSED]) ? 'all calls were refused' : 'no call in the last 5 s';
    return h('span', {}, `No latency${summed() ? ' on this instance' : ''}: ${cause}`);
  }
  return Object.entries({ p50: P50, p95: P95, p99: P99 }).map(([name, figure]) => h(`span.${name}`, {}, `${name} `, h('b', {}, duration(figures[figure]))));
}

function card(lane, points, ownPoints) {
  const [priority, meaning] = LANES[lane];
  const recent = points.slice(-AVERAGED);
  const rate = figure => sum(recent.map(point => point.figures[figure])) / recent.length;
  const all = rate(SERVED) + rate(REFUSED) + rate(FAILED);
  const share = (name, figure) => rate(figure) > 0 && h(`b.${name}`, {}, `${percent(rate(figure) / all)} ${name}`);
  if (lane === 4) {
    return h('p.unranked', { id: 'lane-none' },
      h('span', {}, 'Requests with no priority: ', h('b', {}, `${number(all)}/s`)),
      share('refused', REFUSED), share('failed', FAILED), all > 0 && latencies(ownPoints));
  }
  return h('article.card.lane', { id: `lane-${priority}` },
    h('h3', {}, h('span.priority', {}, priority), meaning, h('span.rate', {}, `${number(all)}/s`)),
    h('p.shares', {},
      all ? h('span', {}, h('strong', {}, percent(rate(SERVED) / all)), ' served') : h('span', {}, h('strong.muted', {}, 'Idle')),
      h('span.lost', {}, share('refused', REFUSED), share('failed', FAILED))),
    rateChart(priority, points),
    latencyChart(priority, ownPoints),
    h('p.latencies', {}, latencies(ownPoints)));
}

/** The next round number, so that the scale does not jump with every sample. */
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, value)));
  return [1, 1.5, 2, 3, 4, 6, 8, 10].map(step => step * power).find(top => top >= value);
}

const at = (x, value, top) => `${x.toFixed(2)},${(100 - value / top * 100).toFixed(1)}`;

function chart(kind, scale, label, points, ...paths) {
  const shed = points.map((point, i) => point.shed && i ? `M${points[i - 1].x},0H${point.x}V100H${points[i - 1].x}Z` : '');
  return h(`div.chart.${kind}`, {},
    h('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none', role: 'img', 'aria-label': label },
      h('path.shed', { d: shed.join('') }), paths),
    h('span', { 'aria-hidden': 'true' }, scale));
}

function rateChart(priority, points) {
  const peak = Math.max(0, ...points.map(point => total(point)));
  const top = ceiling(peak * 1.1);
  const edge = upTo => points.map(point => at(point.x, total(point, upTo), top));
  const band = (name, figure) => points.length > 0
    && h(`path.${name}`, { d: `M${[...edge(figure), ...edge(figure - 1).reverse()].join('L')}Z` });
  return chart('rates', `${number(top)}/s`, `${priority} traffic, at most ${number(peak)} a second`, points,
    band('served', SERVED), band('refused', REFUSED), band('failed', FAILED));
}

function latencyChart(priority, points) {
  const peak = Math.max(0, ...points.map(point => point.figures[P99] ?? 0));
  const top = ceiling(peak * 1.1);
  const line = (name, figure) => h(`path.line.${name}`, {
    d: points.map(({ x, figures }, i) => figures[figure] == null ? ''
      : (points[i - 1]?.figures[figure] == null ? 'M' : 'L') + at(x, figures[figure], top)).join(''),
  });
  return chart('latency', duration(top), `${priority} latency, p99 at most ${duration(peak)}`, points,
    line('p50', P50), line('p99', P99));
}
