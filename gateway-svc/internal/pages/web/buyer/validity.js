// When an order's code can be used.
import { call } from '../shared/api.js';
import { hasPassed } from '../shared/clock.js';
import { current, doubted, learned } from '../shared/known.js';
import { buyer, changeBuyer } from './state.js';

/** @import {Validity} from './state.js' */

/**
 * @param {Order} order
 * @returns {Validity}
 */
export const validityOf = (order) => buyer.validities[order.voucher_id]?.value ?? order;

/** @param {Order} order */
export function timeliness(order) {
  const { redeem_begin_time: begin, redeem_end_time: end } = validityOf(order);
  if (end && hasPassed(end)) return 'lapsed';
  return begin && !hasPassed(begin) ? 'early' : 'valid';
}

/** @param {Int64} voucherId @param {Validity} validity */
export function noteValidity(voucherId, { redeem_begin_time, redeem_end_time }) {
  buyer.validities[voucherId] = learned({ redeem_begin_time, redeem_end_time });
}

/**
 * A shop can widen the validity, and no order changes by that. So the server is asked about a code that seems unusable,
 * once for each connection and once more when it lapses.
 * @param {Order} order
 */
function needsCheck(order) {
  if (order.status !== 'ORDER_STATUS_PAID' || timeliness(order) === 'valid') return false;
  const lapse = timeliness(order) === 'lapsed' ? Date.parse(validityOf(order).redeem_end_time ?? '') : 0;
  return (buyer.validities[order.voucher_id]?.asOf ?? 0) < Math.max(buyer.connectedAt, lapse);
}

let checking = false;

/** An observer. It checks one voucher at a time. */
export async function checkValidities() {
  const order = !checking && current(buyer.orders)?.find(needsCheck);
  if (!order) return;
  checking = true;
  try {
    noteValidity(order.voucher_id, await call('POST', '/lookup', { redeem_code: order.redeem_code }));
  } catch (error) {
    buyer.validities[order.voucher_id] = doubted(learned(validityOf(order)), error);
  }
  checking = false;
  changeBuyer({});
}
