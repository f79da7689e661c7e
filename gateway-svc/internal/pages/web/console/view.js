// Keeps one view on the screen and up to date.

import { ApiError } from '../shared/api.js';
import { signOut } from '../shared/credential.js';
import { ask } from '../shared/dialog.js';
import { h, patch } from '../shared/dom.js';
import { backoff, jittered, sleep, untilVisible } from '../shared/retry.js';
import { heading } from './parts.js';

/**
 * @typedef {object} View
 * @property {() => Promise<Child[]>} load
 * @property {number} [every] milliseconds between loads; without it, the view is loaded once
 */

export const main = h('main.stack');
export const trouble = h('p.note', { role: 'alert' });
export const outcome = h('p.outcome', { role: 'status' });

/** @type {View | undefined} */
let current;
let reload = () => {};

/** @param {unknown} error */
export function explain(error) {
  const message = error instanceof Error ? error.message : String(error);
  return `${message.charAt(0).toUpperCase()}${message.slice(1).replace(/\.?$/, '.')}`;
}

/** @param {unknown} error */
export const explainFailedChange = (error) =>
  error instanceof ApiError && error.undecided
    ? `${explain(error)} It may have taken effect, and it is safe to press again.`
    : explain(error);

/** @param {Child[]} content @param {boolean} isFirst */
function draw(content, isFirst) {
  const hadFocus = main.contains(document.activeElement);
  patch(main, ...content);
  main.removeAttribute('aria-busy');
  const title = main.querySelector('h1');
  document.title = `${title?.textContent} · Seckill`;
  if ((isFirst || hadFocus) && !main.contains(document.activeElement) && !document.querySelector('dialog')) title?.focus();
}

/** @param {View} view */
export async function show(view) {
  current = view;
  main.setAttribute('aria-busy', 'true');
  for (let failures = 0, drawn = false; current === view; await untilVisible()) {
    if (current !== view) return;
    const asked = new Promise((resolve) => {
      reload = () => resolve(undefined);
    });
    try {
      const content = await view.load();
      if (current !== view) return;
      patch(trouble);
      draw(content, !drawn);
      [failures, drawn] = [0, true];
      if (!view.every) return;
      await Promise.race([asked, sleep(jittered(view.every))]);
    } catch (error) {
      if (current !== view) return;
      if (error instanceof ApiError && error.reason === 'UNAUTHENTICATED') return signOut();
      const passing = error instanceof ApiError && error.undecided;
      if (drawn && passing) patch(trouble, `These figures are not current. ${explain(error)} Trying again…`);
      else draw([heading('This cannot be shown'), h('p.problem', { role: 'alert' }, explain(error), passing && ' Trying again…')], true);
      if (!passing) return;
      await sleep(backoff(error, ++failures));
    }
  }
}

let fading = 0;

/** @param {string} text what has just been done */
export function report(text) {
  patch(outcome, text);
  clearTimeout(fading);
  fading = setTimeout(() => patch(outcome), 6000);
}

/**
 * Says what will happen, does it if the operator agrees, and shows the result.
 * @param {Omit<import('../shared/dialog.js').Question, 'explain' | 'act'>} question
 * @param {(values: Record<string, string>, closed: AbortSignal) => Promise<string>} change returns what was done
 */
export async function confirmThen(question, change) {
  await ask({ ...question, explain: explainFailedChange, act: async (values, closed) => report(await change(values, closed)) });
  reload();
}
