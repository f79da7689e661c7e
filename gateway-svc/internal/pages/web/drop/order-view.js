// One of the buyer's orders: its deadline and the way to pay, and then its code.

import { facts, h } from '../shared/dom.js';
import { formatCount, formatTime } from '../shared/format.js';
import { formatMoney } from '../shared/money.js';
import { cancel } from './actions.js';
import { countdown } from './countdown.js';
import { pictureOf } from './qr.js';
import { words } from './words.js';

/** @param {Order} order */
export function orderHeadline({ status, offer, cancel_reason }) {
  if (status === 'ORDER_STATUS_UNPAID' && offer) return offer.drawn ? words.won : words.yourTurn;
  return cancel_reason === 'CANCEL_REASON_EXPIRED' ? words.expired : words.orders[status];
}

/** @param {Order} order */
function payment(order) {
  const link = document.body.dataset.checkout?.replaceAll('{order_id}', order.id).replaceAll('{voucher_id}', order.voucher_id);
  return h(
    'div.stack',
    {},
    countdown(words.payWithin, order.pay_deadline),
    link
      ? h('a.button.primary.large', { href: link }, words.pay(formatMoney(order.pay_value, order.currency)))
      : h('p', {}, words.payAtShop),
  );
}

/** @param {string} code */
function codeView(code) {
  const src = pictureOf(code);
  return h(
    'div.code',
    {},
    h('p', {}, words.showCode),
    src && h('img', { src, alt: words.qr, width: 232, height: 232 }),
    h('code', { translate: 'no' }, code),
  );
}

/** @param {Order} order */
export function orderView(order) {
  const unpaid = order.status === 'ORDER_STATUS_UNPAID';
  return h(
    'section.card.stack.own',
    { 'data-key': order.id },
    h('h2', { tabindex: -1 }, orderHeadline(order)),
    unpaid && payment(order),
    order.status === 'ORDER_STATUS_PAID' && codeView(order.redeem_code),
    facts([
      [words.orderNumber, h('code', {}, order.id)],
      [words.quantity, formatCount(order.quantity)],
      [words.total, order.pay_value !== '0' && formatMoney(order.pay_value, order.currency)],
      [words.payBy, unpaid && formatTime(order.pay_deadline)],
      [words.usedAt, order.use_time && formatTime(order.use_time)],
    ]),
    unpaid && h('button.quiet', { onclick: () => cancel(order) }, words.cancel),
  );
}
