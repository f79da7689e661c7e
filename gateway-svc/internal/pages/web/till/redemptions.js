// The redemptions that this browser has asked for. All its tabs share them, and they outlast a tab and a sign-in.

import { newRequestId } from '../shared/api.js';
import { stored } from '../shared/store.js';

/** @typedef {{request_id: string, redeem_code: string, quantity: number, began: number}} Unfinished A redemption that no tab has called valid. */
/** @typedef {{unfinished: Unfinished[], finished: string[]}} Redemptions Oldest first; a finished one is only its request id. */

const mostKept = 200;

/** @returns {ReturnType<typeof stored<Redemptions>>} */
const load = () => stored('till:redemptions', 'localStorage');
let store = load();
addEventListener('storage', () => {
  store = load();
});

const all = () => store.get() ?? { unfinished: [], finished: [] };

export const allUnfinished = () => all().unfinished;

/** @param {string} code as the server writes it */
export const unfinishedOf = (code) => allUnfinished().find(({ redeem_code }) => redeem_code === code);

/** @param {string} requestId */
export const isFinished = (requestId) => all().finished.includes(requestId);

/**
 * Writes a redemption down, before it is sent.
 * @param {string} code
 * @param {number} quantity
 * @returns {Unfinished}
 */
export function begin(code, quantity) {
  const redemption = { request_id: newRequestId(), redeem_code: code, quantity, began: Date.now() };
  store.set({ ...all(), unfinished: [...allUnfinished(), redemption].slice(-mostKept) });
  return redemption;
}

/** @param {Unfinished} redemption one that has spent nothing, and never will */
export function forget(redemption) {
  store.set({ ...all(), unfinished: allUnfinished().filter(({ request_id }) => request_id !== redemption.request_id) });
}

/** @param {Unfinished} redemption one that is about to be called valid */
export function finish(redemption) {
  forget(redemption);
  store.set({ ...all(), finished: [...all().finished, redemption.request_id].slice(-mostKept) });
}
