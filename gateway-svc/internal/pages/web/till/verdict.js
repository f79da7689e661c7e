// What the server's answers mean for the customer at the till.

import { hasPassed } from '../shared/clock.js';
import { isFinished, unfinishedOf } from './redemptions.js';

/** @import {ApiError} from '../shared/api.js' */
/** @import {words} from './words.js' */
/** @typedef {keyof typeof words.verdicts} Kind */
/** @typedef {{kind: Kind, order?: Order, time?: Timestamp, units?: number}} Verdict The time and units are those that its words speak of. */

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
export const isOpen = (kind) => kind === 'unused' || kind === 'partlyUsed';

/** @param {Kind} kind */
export const isRedeemable = (kind) => isOpen(kind) || isInterrupted(kind);

/** @param {Kind} kind */
export const isPending = (kind) => kind === 'checking' || kind === 'redeeming' || kind === 'unconfirmed';

/**
 * This is never "valid": only a redemption's own reply says that.
 * @param {OrderReply} reply
 * @returns {Verdict}
 */
export function verdictOfLookup({ order, redeem_begin_time: begin, redeem_end_time: end }) {
  const unfinished = unfinishedOf(order.redeem_code);
  if (unfinished && order.use_time && order.status !== 'ORDER_STATUS_REFUNDED') {
    const interrupted = { order, time: order.use_time, units: unfinished.quantity };
    if (unfinished.request_id === order.redeem_request_id) return { kind: 'interruptedSpent', ...interrupted };
    if (unfinished.quantity < order.quantity) return { kind: 'interrupted', ...interrupted }; // another part may have followed it
  }
  if (order.use_time && order.unused_quantity === 0) return { kind: kindOfUsed(order), order, time: order.use_time };
  if (order.status === 'ORDER_STATUS_REFUNDING') return { kind: 'refunding', order };
  if (order.refund_origin === 'REFUND_ORIGIN_LAPSED') return { kind: 'noLonger', order, time: end ?? order.refund_time };
  if (order.status !== 'ORDER_STATUS_PAID') return { kind: kindOfDead(order), order, time: order.update_time };
  if (begin && !hasPassed(begin)) return { kind: 'notYet', order, time: begin };
  if (end && hasPassed(end)) return { kind: 'noLonger', order, time: end };
  if (unfinished && !order.use_time) return { kind: 'interruptedUnspent', order, units: unfinished.quantity };
  return { kind: order.use_time ? 'partlyUsed' : 'unused', order, time: order.use_time, units: order.unused_quantity };
}

/**
 * @param {Order} order
 * @returns {Kind}
 */
function kindOfUsed({ status, redeem_request_id: requestId }) {
  if (status !== 'ORDER_STATUS_REDEEMED') return 'usedAndRefunded';
  return isFinished(requestId) ? 'usedHere' : 'used';
}

/**
 * @param {Order} order
 * @returns {Kind}
 */
function kindOfDead({ refund_origin: origin, paid_amount }) {
  const free = paid_amount === '0';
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
