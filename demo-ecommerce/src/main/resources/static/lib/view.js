// The one way to change a page: describe what an element should hold, and show() changes only what differs.
// Elements that stay keep their focus, selection and scroll position. Strings are never parsed as HTML.

export const $ = selector => document.querySelector(selector);

/** Describes an element. Items of a list need a `key`. An attribute that is false is left out, and so is such a child. */
export const el = (tag, attributes, ...children) => ({ tag, attributes, children });

export function show(selector, ...children) {
  const focused = document.activeElement;
  const section = focused?.closest('[tabindex="-1"]');
  patchChildren($(selector), children);
  // An element that moved gets the focus back. One that went leaves it to its section.
  if (document.activeElement !== focused) (focused.isConnected ? focused : section)?.focus({ preventScroll: true });
}

/** Brings a section into view, and takes the keyboard there. */
export function goTo(selector) {
  $(selector).scrollIntoView();
  $(selector).focus({ preventScroll: true });
}

const SVG_TAGS = new Set(['svg', 'use']);
const described = new WeakMap();

function patchChildren(parent, children) {
  const old = new Map([...parent.childNodes].map(node => [described.get(node)?.key, node]));
  const nodes = children.flat().flatMap((child, position) => {
    if (!child) return [];
    const key = `${child.tag} ${child.attributes?.key ?? `at ${position}`}`;
    return patch(old.get(key) ?? create(child), child, key);
  });
  [...parent.childNodes].filter(node => !nodes.includes(node)).forEach(node => node.remove());
  nodes.forEach((node, position) => {
    if (parent.childNodes[position] !== node) parent.insertBefore(node, parent.childNodes[position] ?? null);
  });
}

function create({ tag }) {
  if (!tag) return document.createTextNode('');
  return SVG_TAGS.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
}

function patch(node, child, key) {
  if (child.tag) {
    const before = described.get(node)?.attributes ?? {};
    for (const name of Object.keys({ ...before, ...child.attributes })) {
      const value = child.attributes[name];
      if (name === 'key' || value === before[name]) continue;
      if (name.startsWith('on')) node[name] = value;
      else if (value === false || value === undefined) node.removeAttribute(name);
      else node.setAttribute(name, value);
    }
    patchChildren(node, child.children);
  } else if (node.data !== child) {
    node.data = child;
  }
  described.set(node, { key, attributes: child.attributes });
  return node;
}
