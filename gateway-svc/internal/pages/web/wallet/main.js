// The wallet: all of a buyer's vouchers, the usable ones first.
import { follow } from '../buyer/follow.js';
import { orderView } from '../buyer/order-view.js';
import { openPage, signInView } from '../buyer/page.js';
import { buyer, notify } from '../buyer/state.js';
import { timeliness, validityOf } from '../buyer/validity.js';
import { words as common } from '../buyer/words.js';
import { credential } from '../shared/credential.js';
import { h } from '../shared/dom.js';
import { current, doubtOf } from '../shared/known.js';
import { words } from './words.js';

/**
 * @param {Order} order
 * @returns {keyof typeof words.groups}
 */
function groupOf(order) {
  if (order.status === 'ORDER_STATUS_UNPAID') return 'unpaid';
  if (order.status === 'ORDER_STATUS_REFUNDING') return 'later';
  if (order.status !== 'ORDER_STATUS_PAID') return 'past';
  return /** @type {const} */ ({ valid: 'usable', early: 'later', lapsed: 'past' })[timeliness(order)];
}

/** @param {Order} order */
const lapseOf = (order) => Date.parse(validityOf(order).redeem_end_time ?? '9999-12-31T00:00:00Z');

/** @param {Order[]} orders */
function groupsView(orders) {
  return Object.entries(words.groups).map(([group, name]) => {
    const members = orders.filter((order) => groupOf(order) === group && order.replacement_order_id === '0');
    if (group === 'usable') members.sort((a, b) => lapseOf(a) - lapseOf(b));
    const label = current(buyer.orders) && h('p.group', { 'aria-hidden': 'true' }, name);
    return members.length > 0 && h('section.stack', { 'aria-label': name }, label, ...members.map((order) => orderView(order)));
  });
}

function content() {
  const orders = buyer.orders.value;
  if (!credential.get()) return [h('section.card.own', {}, signInView('', words.signIn, words.signInAtShop))];
  if (!orders) return [h('p.loading', { role: 'status' }, common.loading)];
  if (orders.length === 0) return [current(buyer.orders) && h('p.card.empty', {}, words.none)];
  return [...groupsView(orders), buyer.hasOlder && h('p.hint', {}, words.hasOlder)];
}

openPage(() => ({ title: common.wallet, doubt: doubtOf(buyer.orders), children: [h('h1', {}, common.wallet), ...content()] }));
notify();
setInterval(notify, 1000);
follow();
