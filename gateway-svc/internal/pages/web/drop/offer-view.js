// What is on sale, when, and how much is left.

import { countdown } from '../buyer/countdown.js';
import { words as common } from '../buyer/words.js';
import { hasPassed } from '../shared/clock.js';
import { facts, h } from '../shared/dom.js';
import { formatCount, formatTime } from '../shared/format.js';
import { current } from '../shared/known.js';
import { formatMoney } from '../shared/money.js';
import { variantOf } from '../shared/variant.js';
import { isBeforeDraw, isOver, state } from './state.js';
import { pricesDiffer } from './variant-view.js';
import { words } from './words.js';

/** A sale ends when its voucher lapses, if that comes first. */
const endOf = (/** @type {Voucher} */ { end_time, redeem_end_time: lapse }) =>
  lapse && Date.parse(lapse) < Date.parse(end_time) ? lapse : end_time;

/**
 * @param {Voucher} voucher
 * @param {boolean} isShopping otherwise today's worth is left out, since the buyer's order has its own
 */
export function offerView(voucher, isShopping) {
  const { actual_value, currency } = voucher;
  const picked = variantOf(voucher, state.variant);
  const prices = picked ? [picked] : voucher.variants.length > 0 ? voucher.variants : [voucher];
  const pay_value = prices.map((one) => one.pay_value).reduce((a, b) => (BigInt(a) < BigInt(b) ? a : b));
  return h(
    'div.offer',
    {},
    h('span.badge', { role: 'status' }, current(state.sale) ? words.states[voucher.state] : common.notCurrent),
    h('h1', {}, voucher.title),
    voucher.subtitle && h('p', {}, voucher.subtitle),
    h(
      'p.price',
      {},
      !picked && pricesDiffer(voucher) && h('span', {}, words.from),
      h('strong', {}, pay_value === '0' ? words.free : formatMoney(pay_value, currency)),
      isShopping && BigInt(actual_value) > BigInt(pay_value) && h('span', {}, words.worth(formatMoney(actual_value, currency))),
    ),
  );
}

/**
 * The clock and the stock, while the sale is not over.
 * @param {Voucher} voucher
 */
export function progressView(voucher) {
  if (isOver(voucher)) return undefined;
  const isDraw = voucher.admission === 'ADMISSION_DRAW';
  const beforeDraw = isBeforeDraw(voucher);
  const left = BigInt(voucher.remaining_stock) - (beforeDraw ? 0n : BigInt(voucher.reserved_stock));
  const queue = voucher.waiting_count !== '0' && (beforeDraw ? words.entered : words.waiting)(formatCount(voucher.waiting_count));
  return h(
    'div.stack',
    {},
    hasPassed(voucher.begin_time)
      ? countdown(words.endsIn, endOf(voucher))
      : countdown(isDraw ? words.entriesCloseIn : words.opensIn, voucher.begin_time),
    h(
      'div.stock',
      {},
      h('p', {}, h('span', {}, words.left(formatCount(left), formatCount(voucher.total_stock))), h('span', {}, queue)),
      h('progress', { 'aria-label': words.stock, value: String(left), max: voucher.total_stock }),
    ),
  );
}

/** @param {Voucher} voucher */
export const detailsView = (voucher) =>
  h(
    'section.card.stack.details',
    {},
    h('h2', {}, words.details),
    voucher.rules && h('p.rules', {}, voucher.rules),
    facts([
      [voucher.admission === 'ADMISSION_DRAW' ? words.entriesClose : words.opens, formatTime(voucher.begin_time)],
      [words.ends, formatTime(endOf(voucher))],
      [words.limit, formatCount(voucher.per_user_limit)],
      [common.validFrom, voucher.redeem_begin_time && formatTime(voucher.redeem_begin_time)],
      [common.validUntil, voucher.redeem_end_time && formatTime(voucher.redeem_end_time)],
    ]),
  );
