// Looks codes up and redeems them. A redemption is written down first, and repeated until it has an answer.

import { asApiError, call, newRequestId } from '../shared/api.js';
import { untilAnswered } from '../shared/retry.js';
import { stored } from '../shared/store.js';
import { kindOfFailure, verdictOfLookup, verdictOfRedemption } from './verdict.js';

/** @import {Verdict} from './verdict.js' */
/** @typedef {{redeem_code: string, request_id: string}} Redemption */

/** @type {ReturnType<typeof stored<Redemption>>} */
export const pending = stored('till:redemption');

/**
 * A refusal of the key is thrown, since it says nothing of the code.
 * @param {unknown} caught
 * @param {string} code
 * @returns {Verdict}
 */
function verdictOfFailure(caught, code) {
  const error = asApiError(caught);
  if (error.reason === 'UNAUTHENTICATED' || error.reason === 'PERMISSION_DENIED') throw error;
  return { kind: kindOfFailure(error), code };
}

/** @param {string} code as it was typed; the server reads it */
export const lookUp = (code) =>
  call('POST', '/lookup', { redeem_code: code }).then(verdictOfLookup, (error) => verdictOfFailure(error, code));

/**
 * Finishes the pending redemption if there is one, and otherwise redeems this code.
 * @param {string} code
 * @param {(verdict: Verdict) => void} showMeanwhile
 * @returns {Promise<Verdict>}
 */
export async function redeem(code, showMeanwhile) {
  const request = pending.get() ?? { redeem_code: code, request_id: newRequestId() };
  pending.set(request);
  showMeanwhile({ kind: 'redeeming', code });
  const verdict = await untilAnswered(
    () => call('POST', '/redeem', request),
    () => showMeanwhile({ kind: 'unconfirmed', code }),
  ).then(verdictOfRedemption, (error) => verdictOfFailure(error, code));
  pending.set(null);
  if (verdict.kind !== 'refused') return verdict;
  const details = await lookUp(code); // the refusal does not say when it was used, or when it is valid
  return details.order && details.kind !== 'unused' ? details : verdict;
}
