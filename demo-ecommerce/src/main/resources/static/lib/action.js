// The one way to do what a user asks for. Actions run in the order of their clicks, and each shows progress and then
// a result or an error.

import { clearMessages, showError, showProgress, showResult } from './messages.js';

const queue = [];

/**
 * Handles a click or a submitted form. `doing` is the text of the progress, and `work` resolves to the result's.
 * A second request for what is already under way is the same request, unless its button has `data-repeatable`.
 */
export function act(event, doing, work) {
  event.preventDefault();
  const button = event.submitter ?? event.currentTarget;
  const underWay = queue.some(action => action.doing === doing);
  if (button.ariaDisabled === 'true' || (underWay && !button.hasAttribute('data-repeatable'))) return;
  clearMessages();
  queue.push({ button, doing, work });
  button.ariaBusy = 'true';
  showQueue();
  if (queue.length === 1) runQueue();
}

async function runQueue() {
  while (queue.length) {
    let ended = 1;
    try {
      showResult(await queue[0].work());
    } catch (failure) {
      showError(failure.message);
      // Otherwise each waiting click would take a timeout of its own to fail.
      if (failure.noAnswer) ended = queue.length;
      if (ended > 1) showError(ended === 2 ? 'Your next click was not sent.' : `Your next ${ended - 1} clicks were not sent.`);
    }
    for (const { button } of queue.splice(0, ended)) {
      button.ariaBusy = String(queue.some(action => action.button === button));
    }
    showQueue();
  }
}

function showQueue() {
  showProgress(queue.length ? `${queue[0].doing}…${queue.length > 1 ? ` (${queue.length - 1} more waiting)` : ''}` : null);
}

// The second click of a double-click does nothing, whatever is under the pointer by then. Only a repeatable button
// counts both clicks.
let lastClicked = null;
addEventListener('click', event => {
  const control = event.target.closest('button, a');
  if (event.detail < 2) {
    lastClicked = control;
  } else if (control && !(control === lastClicked && control.hasAttribute('data-repeatable'))) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });
