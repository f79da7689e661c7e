// What the till says of a code, in words, a sign and a colour.

import { hasPassed } from '../shared/clock.js';
import { h } from '../shared/dom.js';
import { formatTime } from '../shared/format.js';
import { formatMoney } from '../shared/money.js';
import { words } from './words.js';

/** @import {ApiError} from '../shared/api.js' */
/** @typedef {keyof typeof words.verdicts} Kind */
/** @typedef {{kind: Kind, code?: string, order?: Order, time?: Timestamp}} Verdict */

/** @type {Record<string, Kind>} */
const kindOfReason = {
  WRONG_SHOP: 'otherShop',
  NOT_FOUND: 'unknown',
  INVALID_ARGUMENT: 'malformed',
  SALE_CANCELLED: 'saleCancelled',
  REDEMPTION_UNDONE: 'undone',
};

/** @type {Partial<Record<Kind, [tone: string, sign: string]>>} Every other kind is a refusal. */
const looks = {
  idle: ['calm', ''],
  checking: ['calm', ''],
  redeeming: ['calm', ''],
  unused: ['ask', '?'],
  unconfirmed: ['wait', '!'],
  offline: ['wait', '!'],
  valid: ['go', '✓'],
  validAfterRetry: ['go', '✓'],
};

/**
 * @param {ApiError} error
 * @returns {Kind}
 */
export const kindOfFailure = (error) => (error.undecided ? 'offline' : (kindOfReason[error.reason] ?? 'refused'));

/**
 * A lookup spends nothing, so its best verdict is "unused". Only a redemption's own reply says "valid".
 * @param {OrderReply} reply
 * @returns {Verdict}
 */
export function verdictOfLookup({ order, redeem_begin_time: begin, redeem_end_time: end }) {
  if (order.status === 'ORDER_STATUS_REDEEMED') return { kind: 'used', order, time: order.use_time };
  if (order.status === 'ORDER_STATUS_REFUNDING') return { kind: 'refunding', order };
  if (order.status !== 'ORDER_STATUS_PAID') return { kind: 'refunded', order };
  if (begin && !hasPassed(begin)) return { kind: 'notYet', order, time: begin };
  if (end && hasPassed(end)) return { kind: 'noLonger', order, time: end };
  return { kind: 'unused', order };
}

/**
 * A repeat returns the order as it stands, and it may have been refunded since.
 * @param {OrderReply} reply
 * @returns {Verdict}
 */
export function verdictOfRedemption({ order, repeated }) {
  if (order.status !== 'ORDER_STATUS_REDEEMED') return verdictOfLookup({ order });
  return { kind: repeated ? 'validAfterRetry' : 'valid', order, time: order.use_time };
}

/** @param {Verdict} verdict */
export function verdictView({ kind, code, order, time }) {
  const [headline, advice] = words.verdicts[kind];
  const [tone, sign] = looks[kind] ?? ['stop', '✕'];
  return h(
    `div.verdict.${tone}`,
    {},
    sign && h('span.sign', { 'aria-hidden': 'true' }, sign),
    h('h2', {}, headline),
    h('p.advice', {}, advice.replace('{time}', time ? formatTime(time, { second: '2-digit' }) : '')),
    order?.terms && goods(order, order.terms),
    h('code', {}, order?.redeem_code ?? code),
  );
}

/** @param {Order} order @param {NonNullable<Order['terms']>} terms */
function goods({ quantity, currency }, { title, actual_value, rules }) {
  const worth = BigInt(actual_value) * BigInt(quantity);
  return h(
    'div.goods',
    {},
    h('p.title', {}, title, quantity > 1 && h('strong', {}, ` ${words.units(quantity)}`)),
    worth > 0n && h('p', {}, `${words.worth} `, h('strong.worth', {}, formatMoney(worth, currency))),
    rules && h('p.rules', {}, rules),
  );
}
