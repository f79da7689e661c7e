// One of the buyer's orders, with the terms that it was sold at. It needs nothing of its sale.
import { hasPassed } from '../shared/clock.js';
import { facts, h } from '../shared/dom.js';
import { formatCount, formatTime } from '../shared/format.js';
import { current } from '../shared/known.js';
import { formatMoney, shareOf } from '../shared/money.js';
import { goodsName } from '../shared/variant.js';
import { countdown } from './countdown.js';
import { cancel, requestRefund } from './order-actions.js';
import { pictureOf } from './qr.js';
import { buyer } from './state.js';
import { timeliness, validityOf } from './validity.js';
import { words } from './words.js';

/** @typedef {keyof typeof words.orders} Stage */

/** @param {Order} order */
export const wasRevoked = (order) => order.cancel_reason === 'CANCEL_REASON_REVOKED' || order.refund_origin === 'REFUND_ORIGIN_REVOKED';

/**
 * @param {Order} order
 * @returns {Stage}
 */
export function stageOf(order) {
  const { status, offer, cancel_reason } = order;
  const turn = offer && (offer.drawn ? 'won' : 'yourTurn');
  if (status === 'ORDER_STATUS_UNPAID') return hasPassed(order.pay_deadline ?? '') ? 'due' : (turn ?? 'reserved');
  if (status === 'ORDER_STATUS_PAID') return timeliness(order) === 'lapsed' ? 'lapsed' : (order.payment_not_needed && turn) || 'yours';
  if (status === 'ORDER_STATUS_REFUNDING') return 'refunding';
  if (order.use_time) return status === 'ORDER_STATUS_REDEEMED' ? 'used' : 'usedAndRefunded';
  if (order.refund_origin === 'REFUND_ORIGIN_LAPSED') return 'lapsed';
  if (wasRevoked(order)) return 'revoked';
  if (cancel_reason === 'CANCEL_REASON_SALE_CANCELLED' || order.refund_origin === 'REFUND_ORIGIN_SALE_CANCELLED') return 'saleCancelled';
  if (status === 'ORDER_STATUS_REFUNDED' && !order.payment_not_needed) return 'refunded';
  return cancel_reason === 'CANCEL_REASON_EXPIRED' ? 'expired' : 'cancelled';
}

/** @param {Order} order */
export const orderHeadline = (order) => (current(buyer.orders) ? words.orders[stageOf(order)] : words.notCurrent);

/** @param {Order} order */
export const hasCode = (order) => order.status === 'ORDER_STATUS_PAID' && timeliness(order) !== 'lapsed';

/** @param {Order} order */
function payment(order) {
  const link = document.body.dataset.checkout?.replaceAll('{order_id}', order.id).replaceAll('{voucher_id}', order.voucher_id);
  return h(
    'div.stack',
    {},
    order.pay_deadline && countdown(words.payWithin, order.pay_deadline),
    link
      ? h('a.button.primary.large', { href: link }, words.pay(formatMoney(order.pay_value, order.currency)))
      : h('p', {}, words.payAtShop),
  );
}

/**
 * Without a connection the code stays, since the till checks it, and a buyer may have no signal there.
 * @param {Order} order
 * @param {boolean} isCurrent
 */
function codeView(order, isCurrent) {
  const [src, begin] = [pictureOf(order.redeem_code), validityOf(order).redeem_begin_time];
  const advice = begin && timeliness(order) === 'early' ? words.usableFrom(formatTime(begin)) : words.showCode;
  return h(
    'div.code',
    {},
    h('p', {}, isCurrent ? advice : words.tillWillCheck),
    src && h('img', { src, alt: words.qr, width: 232, height: 232 }),
    h('code', { translate: 'no' }, order.redeem_code),
  );
}

/** @param {Order} order */
function noteOn(order) {
  if (order.refunded_amount !== '0') return order.refunded_amount === order.paid_amount ? words.moneyComes : words.partComes;
  return order.status === 'ORDER_STATUS_PAID' && order.refund_request_id && !order.refund_time && words.refundDenied;
}

/** @param {Order} order */
function actionOn(order) {
  if (order.status === 'ORDER_STATUS_UNPAID') return h('button.quiet', { onclick: () => cancel(order) }, words.cancel[0]);
  if (order.status !== 'ORDER_STATUS_PAID') return undefined;
  if (!order.payment_not_needed) return h('button.quiet', { onclick: () => requestRefund(order) }, words.refund[0]);
  const whole = order.unused_quantity === order.quantity;
  return whole && hasCode(order) && h('button.quiet', { onclick: () => cancel(order) }, words.giveBack[0]);
}

/** @param {Order} order */
function termsView(order) {
  const { terms, quantity, currency, pay_deadline, use_time } = order;
  const { redeem_begin_time: begin, redeem_end_time: end } = validityOf(order);
  const worth = BigInt(terms?.actual_value ?? 0) * BigInt(order.unused_quantity || quantity);
  const inParts = order.pay_time && order.status !== 'ORDER_STATUS_CANCELLED' && quantity > 1;
  const used = quantity - order.unused_quantity - order.refunded_quantity;
  /** @param {number} units @param {bigint} amount */
  const part = (units, amount) =>
    [units > 0 && words.some(units, quantity), amount > 0n && formatMoney(amount, currency)].filter(Boolean).join(' · ');
  return facts([
    [words.orderNumber, h('code', {}, order.id)],
    [words.quantity, formatCount(quantity)],
    [words.stillUnused, inParts && order.unused_quantity < quantity && words.some(order.unused_quantity, quantity)],
    [words.unitsUsed, inParts && used > 0 && words.some(used, quantity)],
    [words.total, order.pay_value !== '0' && formatMoney(order.pay_value, currency)],
    [words.paid, order.payment_ref && order.paid_amount !== order.pay_value && formatMoney(order.paid_amount, currency)],
    [words.refundAsked, part(order.requested_quantity, shareOf(order, order.requested_quantity))],
    [words.refundGranted, part(quantity > 1 ? order.refunded_quantity : 0, BigInt(order.refunded_amount))],
    [words.worthInAll, worth > 0n && formatMoney(worth, currency)],
    [words.payBy, order.status === 'ORDER_STATUS_UNPAID' && pay_deadline && formatTime(pay_deadline)],
    [words.validFrom, begin && formatTime(begin)],
    [words.validUntil, end && formatTime(end)],
    [words.usedAt, use_time && formatTime(use_time)],
  ]);
}

/**
 * @param {Order} order
 * @param {Child} [note] what only the page can tell
 */
export function orderView(order, note) {
  const [isCurrent, stage] = [Boolean(current(buyer.orders)), stageOf(order)];
  const lastKnown = buyer.orders.asOf && words.lastKnown(formatTime(buyer.orders.asOf), words.orders[stage]);
  return h(
    'section.card.stack.own',
    { 'data-key': order.id },
    h('h2', { tabindex: -1 }, orderHeadline(order)),
    order.terms && h('p.bought', {}, goodsName(order.terms)),
    ...(isCurrent ? [note, noteOn(order)] : [lastKnown || undefined, undefined]).map((text) => text && h('p', {}, text)),
    isCurrent && order.status === 'ORDER_STATUS_UNPAID' && stage !== 'due' && payment(order),
    hasCode(order) && codeView(order, isCurrent),
    termsView(order),
    order.terms?.rules && h('details', { open: hasCode(order) }, h('summary', {}, words.rules), h('p.rules', {}, order.terms.rules)),
    isCurrent && actionOn(order),
  );
}
