// The active changes, with the value that applies after each expiry, and the dialogs that end them.

import { ask, change } from './dialog.js';
import { reachable } from './fleet.js';
import { data } from './polling.js';
import { action, panel } from './table.js';
import { until } from './version.js';
import { badge, h, muted, time } from './view.js';

/** The current value, and then those that apply after each expiry. */
const layers = row => row ? [row, ...layers(row.beneath)] : [];

const valueOf = layer => layer.value ?? 'as configured';

/** A rule comes before its limit, which cannot be removed while the rule uses it. */
const KINDS = ['http.rules', 'rate-limits'];

/** The rules and limits that changes have created, as `owners` under their common `name`. */
function createdIn(rows) {
  const groups = new Map();
  for (const kind of KINDS) {
    for (const { key, local } of rows.filter(row => row.created)) {
      const name = key.startsWith(`${kind}.`) && key.slice(kind.length + 1).match(/^([^[]+)\.(path|rate)$/)?.[1];
      if (!name) continue;
      const id = `${local} ${name}`;
      const group = groups.get(id) ?? { key: id, name, local, owners: [], rows: [] };
      group.owners.push(`${kind}.${name}`);
      // An override is one key's cap, and can be removed by itself.
      group.rows.push(...rows.filter(row => row.local === local && row.key.startsWith(`${kind}.${name}.`) && !row.key.includes('[')));
      groups.set(id, group);
    }
  }
  return [...groups.values()];
}

const askRemove = ({ key, name, local, owners }) => ask(() => {
  // If an attempt has removed only the rule, the next one continues with the limit.
  const left = createdIn(data.changes.changes).find(each => each.key === key)?.owners ?? owners;
  return {
    title: `Remove ${name}`,
    body: muted(`This removes ${left.join(' and ')}, with all settings.`),
    action: 'Remove',
    local,
    permanent: true,
    send: async notes => {
      let reply;
      for (const owner of left) reply = await change({ key: owner, reset: true })({ ...notes, ifVersion: reply?.version ?? notes.ifVersion });
      return reply;
    },
  };
});

const askReset = row => ask(() => ({
  title: `Reset ${row.key}`,
  body: muted(`The change to ${layers(row).map(valueOf).join(', and beneath it the change to ')} is dropped. The setting returns to `
    + (data.changes.changes.some(other => other.key === row.key && row.local && !other.local) ? 'its stored change.' : 'its configured value.')),
  action: 'Reset',
  local: row.local,
  send: change({ key: row.key, reset: true }),
}));

const askEnforce = ({ key, local }) => ask(() => ({
  title: `Enforce ${key.replace(/\.mode$/, '')}`,
  body: muted('It leaves shadow mode, and refuses the calls that it has only counted so far.'),
  action: 'Enforce',
  local,
  send: change({ key, value: 'enforce' }),
}));

const enforce = row => row.key.endsWith('.mode') && row.value === 'shadow' && action('Enforce', `Enforce ${row.key}`, () => askEnforce(row));

function returning(row) {
  const next = layers(row).slice(1).map(layer => `then ${valueOf(layer)}${layer.expires ? ` until ${time(layer.expires)}` : ''}`);
  return next.length > 0 && h('small', {}, next.join(', '), layers(row).at(-1).expires && ', then as configured');
}

/** In a `group`, the name and the expiry are not repeated. */
function describe(row, group) {
  const skipped = data.changes.skipped[row.key];
  return h('div', { key: row.key },
    row.list ? [h('code', {}, row.list), ' ', h('b', {}, h('bdi', {}, row.entry)), ` ${valueOf(row)}`]
      : [h('code', {}, group ? row.key.slice(group.owners.find(owner => row.key.startsWith(owner)).length + 1) : row.key), ' ', h('b', {}, valueOf(row))],
    row.expires !== group?.rows[0].expires && until(row.expires),
    returning(row),
    skipped && h('small.failed', {}, `Skipped: ${skipped}`));
}

export function changes() {
  const rows = (data.changes?.changes ?? []).filter(reachable);
  const groups = createdIn(rows);
  const grouped = new Set(groups.flatMap(group => group.rows));
  const where = ({ local }) => local && badge('plain', 'this instance');
  const groupCells = group => [
    h('td.text', {}, h('b', {}, group.name), badge('plain', 'created'), until(group.rows[0].expires), where(group),
      h('div.members', {}, group.rows.map(row => describe(row, group)))),
    h('td', {}, h('span.buttons', {}, group.rows.map(enforce), action('Remove', `Remove ${group.name}`, () => askRemove(group)))),
  ];
  const rowCells = row => [
    h('td.text', {}, h('div.beside', {}, describe(row), where(row))),
    h('td', {}, h('span.buttons', {}, enforce(row), action('Reset', `Reset ${row.key}`, () => askReset(row)))),
  ];
  return panel('changes', 'Active changes', {
    items: [...groups, ...rows.filter(row => !grouped.has(row)).map(row => ({ row, key: `${row.local} ${row.key}` }))],
    missing: data.missing.changes,
    empty: 'All settings are as configured.',
    maxRows: 8,
    note: data.changes?.scope,
    cells: item => item.row ? rowCells(item.row) : groupCells(item),
  });
}
