// The versions, and the dialogs that undo one of them or roll back to before it.

import { ask, change } from './dialog.js';
import { reachable } from './fleet.js';
import { data } from './polling.js';
import { action, panel } from './table.js';
import { describeVersion, edit } from './version.js';
import { badge, h, muted, plural, time } from './view.js';

/** Nobody asked for these versions, and no write can undo them. */
const AUTOMATIC = ['expiry', 'refresh', 'superseded'];

/** This version and the later ones of its history, newest first. `newer` may hold some that the page has not polled yet. */
function since({ version, local }, newer = []) {
  const all = [...data.changes.history, ...newer].filter(each => each.local === local && each.version >= version && each.action !== 'refresh');
  return [...new Map(all.map(each => [each.version, each])).values()].sort((a, b) => b.version - a.version);
}

/** Each setting that a rollback of these versions changes, with its value now and afterwards. */
function netEdits(versions) {
  const net = new Map();
  for (const { action: kind, edits } of versions) {
    for (const each of edits) {
      const [now, afterwards] = net.get(each.key) ?? [each.new, each.new];
      net.set(each.key, [now, kind === 'expiry' ? afterwards : each.old]);
    }
  }
  return [...net].filter(([, [now, afterwards]]) => now !== afterwards);
}

const askRollback = first => ask(newer => ({
  title: first.version > 1 ? `Roll back to version ${first.version - 1}` : 'Roll back to before any change',
  body: [
    h('div', { id: 'undone' }, netEdits(since(first, newer)).map(([key, values]) => edit(key, ...values))),
    muted(`This undoes ${plural(since(first, newer).length, 'version')}, as a new version. A change that has since expired does not return.`),
  ],
  action: 'Roll back',
  local: first.local,
  send: change({ rollbackTo: first.version - 1 }),
}));

const askUndo = undone => ask(newer => {
  const standing = since(undone, newer).filter(each => each.version > undone.version && each.undoable);
  const laterChange = key => standing.find(each => each.edits.some(other => other.key === key));
  return {
    title: `Undo version ${undone.version}`,
    body: [
      h('div', { id: 'undone' }, undone.edits.map(each => laterChange(each.key)
        ? h('p.edit', {}, h('code', {}, each.key), ` stays as ${laterChange(each.key).by} set it in version ${laterChange(each.key).version}`)
        : edit(each.key, each.new, each.old))),
      muted('This undoes only that version, as a new version. Later versions stay.'),
    ],
    action: 'Undo',
    local: undone.local,
    send: change({ undo: undone.version }),
  };
});

export function history() {
  const versions = (data.changes?.history ?? []).filter(reachable);
  const twoHistories = new Set(versions.map(each => each.local)).size > 1;
  return panel('history', 'History', {
    items: versions.map(version => ({ ...version, key: `${version.local} ${version.version}` })),
    missing: data.missing.changes,
    empty: 'Nothing has been changed.',
    maxRows: 6,
    cells: each => [
      h('td.when', {}, h('b', {}, `v${each.version}`), h('small', {}, time(each.at))),
      h('td.text', {}, describeVersion(each), twoHistories && each.local && badge('plain', 'this instance')),
      h('td', {}, h('span.buttons', {},
        each.undoable && action('Undo', `Undo version ${each.version}`, () => askUndo(each)),
        !AUTOMATIC.includes(each.action) && netEdits(since(each)).length > 0
          && action('Roll back', `Roll back to before version ${each.version}`, () => askRollback(each)))),
    ],
  });
}
