// What the server's answers mean for the customer at the till.

import { hasPassed } from '../shared/clock.js';
import { isFinished, isUnfinished, unfinishedOf } from './redemptions.js';

/** @import {ApiError} from '../shared/api.js' */
/** @import {words} from './words.js' */
/** @typedef {keyof typeof words.verdicts} Kind */
/** @typedef {{kind: Kind, order?: Order, time?: Timestamp}} Verdict The time is the one that its words speak of. */

/** @type {Record<string, Kind>} */
const kindOfReason = {
  WRONG_SHOP: 'otherShop',
  NOT_FOUND: 'unknown',
  INVALID_ARGUMENT: 'malformed',
  SALE_CANCELLED: 'saleCancelled',
  REDEMPTION_UNDONE: 'undone',
  UNAUTHENTICATED: 'keyRefused',
  PERMISSION_DENIED: 'keyRefused',
};

/**
 * @param {ApiError} error
 * @returns {Kind}
 */
export const kindOfFailure = (error) => (error.undecided ? 'offline' : (kindOfReason[error.reason] ?? 'refused'));

/** @param {Kind} kind */
export const isInterrupted = (kind) => kind === 'interrupted' || kind === 'interruptedSpent' || kind === 'interruptedUnspent';

/** @param {Kind} kind */
export const isRedeemable = (kind) => kind === 'unused' || isInterrupted(kind);

/** @param {Kind} kind */
export const isPending = (kind) => kind === 'checking' || kind === 'redeeming' || kind === 'unconfirmed';

/**
 * This is never "valid": only a redemption's own reply says that.
 * @param {OrderReply} reply
 * @returns {Verdict}
 */
export function verdictOfLookup({ order, redeem_begin_time: begin, redeem_end_time: end }) {
  if (order.use_time) return { kind: kindOfUsed(order), order, time: order.use_time };
  if (order.status === 'ORDER_STATUS_REFUNDING') return { kind: 'refunding', order };
  if (order.status !== 'ORDER_STATUS_PAID') return { kind: kindOfDead(order), order, time: order.update_time };
  if (begin && !hasPassed(begin)) return { kind: 'notYet', order, time: begin };
  if (end && hasPassed(end)) return { kind: 'noLonger', order, time: end };
  return { kind: unfinishedOf(order.redeem_code) ? 'interruptedUnspent' : 'unused', order };
}

/**
 * @param {Order} order
 * @returns {Kind}
 */
function kindOfUsed({ status, redeem_request_id: requestId }) {
  if (status !== 'ORDER_STATUS_REDEEMED') return 'usedAndRefunded';
  if (isFinished(requestId)) return 'usedHere';
  return isUnfinished(requestId) ? 'interruptedSpent' : 'used';
}

/**
 * @param {Order} order
 * @returns {Kind}
 */
function kindOfDead({ refund_origin: origin, payment_not_needed, pay_value }) {
  const free = payment_not_needed || BigInt(pay_value) === 0n;
  switch (origin) {
    case 'REFUND_ORIGIN_SALE_CANCELLED':
      return 'saleCancelled';
    case 'REFUND_ORIGIN_REVOKED':
      return 'revoked';
    case 'REFUND_ORIGIN_REQUEST':
      return free ? 'givenBack' : 'refundedOnRequest';
    default:
      return free ? 'withdrawn' : 'refunded';
  }
}
