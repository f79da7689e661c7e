// Keeps one view on the screen and up to date.

import { ApiError, asApiError } from '../shared/api.js';
import { serverNow } from '../shared/clock.js';
import { signOut } from '../shared/credential.js';
import { ask } from '../shared/dialog.js';
import { h, patch } from '../shared/dom.js';
import { doubted, doubtOf, learned, unknown } from '../shared/known.js';
import { backoff, jittered, sleep, untilVisible } from '../shared/retry.js';
import { explain, explainFailedChange } from './explain.js';
import { heading } from './parts.js';
import { exactlyWhen } from './zone.js';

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

/** @param {Child[]} content @param {boolean} isFirst */
function draw(content, isFirst) {
  const hadFocus = main.contains(document.activeElement);
  patch(main, ...content);
  main.removeAttribute('aria-busy');
  if (isFirst) scrollTo(0, 0);
  const title = main.querySelector('h1');
  document.title = `${title?.textContent} · Seckill`;
  if ((isFirst || hadFocus) && !main.contains(document.activeElement) && !document.querySelector('dialog')) title?.focus();
}

/** @param {View} view */
export async function show(view) {
  current = view;
  main.setAttribute('aria-busy', 'true');
  for (let failures = 0, drawnAt = 0; current === view; await untilVisible()) {
    if (current !== view) return;
    const asked = new Promise((resolve) => {
      reload = () => resolve(undefined);
    });
    try {
      const content = await view.load();
      if (current !== view) return;
      patch(trouble);
      draw(content, !drawnAt);
      [failures, drawnAt] = [0, serverNow()];
      if (!view.every) return;
      await Promise.race([asked, sleep(jittered(view.every))]);
    } catch (error) {
      if (current !== view) return;
      if (error instanceof ApiError && error.reason === 'UNAUTHENTICATED') return signOut();
      const passing = error instanceof ApiError && error.undecided;
      const asOf = exactlyWhen(new Date(drawnAt).toISOString());
      if (drawnAt && passing) patch(trouble, `These figures are not current, but as of ${asOf}. ${explain(error)} Trying again…`);
      else draw([heading('This cannot be shown'), h('p.problem', { role: 'alert' }, explain(error), passing && ' Trying again…')], true);
      if (!passing) return;
      await sleep(backoff(error, ++failures));
    }
  }
}

/** How long a view waits for one of its parts, and how old a part may be, in milliseconds. */
const [partPatience, partLife] = [1000, 6000];

/**
 * For a part of a view that the rest can do without. It returns the part's value if that is current, and otherwise a note that says why not.
 * @template T
 * @returns {(load: () => Promise<T>) => Promise<{value?: T, note?: Child}>}
 */
export function part() {
  /** @type {import('../shared/known.js').Known<T>} */
  let known = unknown;
  /** @type {Promise<void> | undefined} */
  let loading;
  return async (load) => {
    loading ??= load()
      .then(learned, (error) => doubted(known, error))
      .then((news) => {
        [known, loading] = [news, undefined];
      });
    await Promise.race([loading, sleep(partPatience)]);
    const doubt = doubtOf(known, partLife);
    if (doubt) return { note: h('p.note', { role: 'status' }, `This part cannot be shown now. ${explain(doubt)} Trying again…`) };
    return { value: known.value, note: known.value === undefined && h('p.loading', { role: 'status' }, 'Loading…') };
  };
}

/**
 * Sends a request that carries the figures on show. If they have changed, it has them read again before it fails.
 * @template Reply
 * @param {Promise<Reply>} request
 * @param {() => Promise<unknown>} readAgain
 */
export const ifUnchanged = (request, readAgain) =>
  request.catch(async (error) => {
    if (asApiError(error).reason === 'FIGURES_CHANGED') await readAgain();
    throw error;
  });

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
