// Progress, results and errors, at the top of the screen wherever the page is scrolled to.

import { el, goTo, show } from './view.js';

const RESULT_MS = 5000;
const MAX_ERRORS = 2;

let errors = [];
let progress = null;
let result = null;
let resultTimer;

/** Says what is under way, or with null, that nothing is. */
export function showProgress(text) {
  progress = text && { text, kind: 'progress' };
  render();
}

/** Shows a text, or `{text, kind, link: {label, to}}`, for a few seconds. */
export function showResult(message) {
  result = { kind: 'done', ...(message.text ? message : { text: message }) };
  clearTimeout(resultTimer);
  resultTimer = setTimeout(dismiss, RESULT_MS, result);
  render();
}

/** An error stays until the user closes it or does something else. */
export function showError(text) {
  errors = [...errors.filter(error => error.text !== text), { text, kind: 'error' }].slice(-MAX_ERRORS);
  render();
}

export function clearMessages() {
  errors = [];
  result = null;
  render();
}

function dismiss(message) {
  errors = errors.filter(error => error !== message);
  if (result === message) result = null;
  render();
}

function render() {
  show('#messages', [...errors, progress ?? result].filter(Boolean).map(message => {
    const { text, kind, link } = message;
    return el('p', { key: text, class: `message ${kind}`, role: kind === 'error' && 'alert' },
      el('span', {}, text),
      link && el('button', { onclick: () => { goTo(link.to); dismiss(message); } }, link.label),
      kind === 'error' && el('button', { class: 'close', 'aria-label': 'Close', onclick: () => dismiss(message) }, '×'));
  }));
}
