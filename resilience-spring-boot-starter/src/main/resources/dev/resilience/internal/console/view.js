// Draws descriptions of elements onto the page. Strings only ever become text nodes or attribute values.

export const $ = selector => document.querySelector(selector);

/** Asks for the page to be drawn again, once before the next frame. */
export const redraw = () => dispatchEvent(new Event('redraw'));

/** Describes an element. The tag may carry classes, as in "span.badge.bad". */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split('.');
  return { tag, attributes: { class: classes.join(' ') || null, ...attributes }, children };
}

/** Makes the parent's children match the descriptions. Elements are kept, so focus, selection and scrolling are too. */
export function draw(parent, ...descriptions) {
  const old = new Map([...parent.childNodes].map(node => [node.drawnAs, node]));
  const nodes = descriptions.flat(Infinity).filter(each => each || each === 0).map((each, index) => {
    const id = `${each.tag}:${each.attributes?.key ?? index}`;
    const node = old.get(id) ?? create(parent, each.tag);
    old.delete(id);
    node.drawnAs = id;
    if (each.tag) update(node, each);
    else if (node.data !== legible(each)) node.data = legible(each);
    return node;
  });
  const wanted = new Set(nodes);
  [...parent.childNodes].filter(node => !wanted.has(node)).forEach(node => node.remove());
  // A node that is moved loses the focus, so the others are moved around the one that has it.
  const focused = nodes.findIndex(node => node.contains(document.activeElement));
  for (let i = focused - 1; i >= 0; i--) {
    if (nodes[i].nextSibling !== nodes[i + 1]) nodes[i + 1].before(nodes[i]);
  }
  for (let i = focused + 1; i < nodes.length; i++) {
    const place = i ? nodes[i - 1].nextSibling : parent.firstChild;
    if (place !== nodes[i]) parent.insertBefore(nodes[i], place);
  }
}

/** An override of the text's direction would make one caller's name read as another's, so it is shown as an escape. */
const legible = text => String(text).replace(/[\u202d\u202e]/g, each => `\\u${each.charCodeAt(0).toString(16)}`);

function create(parent, tag) {
  if (!tag) return document.createTextNode('');
  return document.createElementNS(tag === 'svg' ? 'http://www.w3.org/2000/svg' : parent.namespaceURI, tag);
}

function update(element, { attributes: { key, ...attributes }, children }) {
  for (const name of Object.keys({ ...element.drawnWith, ...attributes })) {
    const value = attributes[name] ?? false;
    if (name.startsWith('on')) element[name] = value || null;
    else if (value === false) element.removeAttribute(name);
    else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
  element.drawnWith = attributes;
  draw(element, children);
}

export const badge = (tone, text, title) => h(`span.badge.${tone}`, { title }, text);

export const muted = text => h('p.muted', {}, text);

/** One of several buttons, of which the current one looks pressed. */
export const option = (text, pressed, disabled, onclick, label) =>
  h('button', { type: 'button', value: text, 'aria-pressed': String(pressed), 'aria-label': label, disabled, onclick }, text);

const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const number = value => short.format(value < 10 ? Math.ceil(value * 10 - 0.4) / 10 || 0 : Math.round(value));

/** Never rounds up to 100% or down to 0%. */
export function percent(share) {
  if (share > 0.99 && share < 1) return `${Math.floor(share * 1000) / 10}%`;
  return share > 0 && share < 0.01 ? '<1%' : `${Math.round(share * 100)}%`;
}

export function duration(millis) {
  if (millis < 0.1) return '<0.1 ms';
  return millis < 1000 ? `${number(millis)} ms` : `${number(millis / 1000)} s`;
}

export function time(at) {
  const date = new Date(at);
  const day = date.toDateString() === new Date().toDateString() ? '' : `${date.toLocaleDateString()} `;
  return day + date.toLocaleTimeString([], { hourCycle: 'h23' });
}

export const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const andBelow = priority => priority === 'P3' ? priority : `${priority} and below`;

/** The first few names, and how many more there are of `count`. */
export const some = (names, count = names.length) => names.slice(0, 3).join(', ') + (count > 3 ? ` and ${count - 3} more` : '');

/** The cause of an overload, and then its long list of who held the resource and who waited. */
export const splitReason = reason => reason.split(/\. (?=Held by: )/);

export const sum = values => values.reduce((total, value) => total + value, 0);
