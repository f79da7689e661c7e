// Asks before an action, and shows why it failed.

import { h, patch, submitted, valuesOf } from './dom.js';

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {(values: Record<string, string>) => string} consequence what will happen, given what is typed so far
 * @property {Child[]} [fields]
 * @property {string} confirm
 * @property {string} [dismiss]
 * @property {boolean} [dangerous]
 * @property {(values: Record<string, string>, closed: AbortSignal) => Promise<unknown>} act
 * @property {(error: unknown) => string} explain
 */

/**
 * Resolves once the dialog has closed. After a failure it stays open, so that the same request can be sent again.
 * @param {Question} question
 */
export function ask({ title, consequence, fields = [], confirm, dismiss = 'Go back', dangerous, act, explain }) {
  const [forecast, problem] = [h('p', { id: 'consequence', 'aria-live': 'polite' }), h('p.problem', { role: 'alert' })];
  const confirmButton = h(dangerous ? 'button.danger' : 'button.primary', {}, confirm);
  const closed = new AbortController();

  const onsubmit = submitted(async (values) => {
    if (confirmButton.hasAttribute('aria-disabled')) return;
    confirmButton.setAttribute('aria-disabled', 'true');
    patch(problem);
    try {
      await act(values, closed.signal);
      dialog.close();
    } catch (error) {
      patch(problem, explain(error));
      foretell(); // its figures may have changed
    }
    confirmButton.removeAttribute('aria-disabled');
  });
  const foretell = () => patch(forecast, consequence(valuesOf(form)));
  const buttons = h('div.buttons', {}, h('button', { type: 'button', onclick: () => dialog.close() }, dismiss), confirmButton);
  const form = /** @type {HTMLFormElement} */ (
    h('form.stack', { onsubmit, oninput: foretell }, h('h2', { id: 'question' }, title), forecast, ...fields, problem, buttons)
  );
  const dialog = /** @type {HTMLDialogElement} */ (h('dialog', { 'aria-labelledby': 'question', 'aria-describedby': 'consequence' }, form));

  foretell();
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      closed.abort();
      dialog.remove();
      resolve(undefined);
    };
  });
}
