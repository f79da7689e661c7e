// One order, its money and its history.

import { get } from '../shared/api.js';
import { facts, h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { formatMoney } from '../shared/money.js';
import { paymentTable, refundOrigins, refundTable } from './money.js';
import { orderActions } from './order-actions.js';
import { saleLink } from './orders.js';
import { nameOf, orderBadge, orderLink, panel, userLink } from './parts.js';
import { exactlyWhen } from './zone.js';

/** @param {OrderEvent} event */
function detailOf({ type, order, refused_payment, refund }) {
  switch (type.replace('ORDER_EVENT_TYPE_', '')) {
    case 'PLACED':
      return order.offer && `Offered to ticket ${order.offer.ticket} of the ${order.offer.drawn ? 'draw' : 'waiting list'}`;
    case 'PAID':
      return `${nameOf(order.pay_type)}, ${order.payment_ref}`;
    case 'EXTENDED':
      return `Until ${exactlyWhen(order.pay_deadline)}`;
    case 'PARTLY_REDEEMED':
      return `${formatCount(order.unused_quantity)} of ${formatCount(order.quantity)} left`;
    case 'REFUND_REQUESTED':
    case 'REFUNDED':
    case 'PARTLY_REFUNDED':
      return [refund && formatMoney(refund.amount, refund.currency), order.refund_reason].filter(Boolean).join(' · ');
    default:
      return refused_payment && `${refused_payment.payment_ref}: ${nameOf(refused_payment.reason)}`;
  }
}

/** @param {OrderEvent[]} events */
const history = (events) =>
  events.length === 0
    ? h('p.empty', {}, 'No events are kept for this order yet.')
    : h(
        'ol.history',
        {},
        ...events.map((event) =>
          h(
            'li',
            {},
            h('b', {}, nameOf(event.type)),
            h('p', {}, detailOf(event)),
            h('p.hint', {}, exactlyWhen(event.time), event.actor && ` · ${event.actor}`),
          ),
        ),
      );

/** @param {Order} order */
const details = (order) =>
  facts([
    ['Sale', saleLink(order)],
    ['User', userLink(order.user_id)],
    ['Units', formatCount(order.quantity)],
    ['Unused units', order.quantity > 1 && order.pay_time && formatCount(order.unused_quantity)],
    ['Refunded units', order.refunded_quantity > 0 && formatCount(order.refunded_quantity)],
    ['Pay by', order.status === 'ORDER_STATUS_UNPAID' && exactlyWhen(order.pay_deadline)],
    ['Code', order.redeem_code && h('code', {}, order.redeem_code)],
    ['Redeemed', exactlyWhen(order.use_time)],
    ['Cancelled', order.status === 'ORDER_STATUS_CANCELLED' && nameOf(order.cancel_reason)],
    ['Refunded by', refundOrigins[order.refund_origin]],
    ['Reason for the refund', order.refund_reason],
    ['In place of', orderLink(order.replaces_order_id)],
    ['Replaced by', orderLink(order.replacement_order_id)],
  ]);

/** @param {Order} order */
function money(order) {
  const ifAny = (/** @type {Int64} */ amount) => amount !== '0' && formatMoney(amount, order.currency);
  return facts([
    ['Total', formatMoney(order.pay_value, order.currency)],
    ['Discount', ifAny(order.discount)],
    ['Surcharge', ifAny(order.surcharge)],
    ['Paid', order.payment_ref && formatMoney(order.paid_amount, order.currency)],
    ['Payment', order.payment_not_needed ? 'None is needed' : order.payment_ref && `${nameOf(order.pay_type)}, ${order.payment_ref}`],
    ['Refunded', ifAny(order.refunded_amount)],
  ]);
}

/**
 * @param {Int64} id
 * @returns {import('./view.js').View}
 */
export const orderView = (id) => ({
  every: 1000,
  async load() {
    const its = { order_id: id, page_size: '1000' };
    /** @type {[OrderReply, {events: OrderEvent[]}, ListRefundsResponse, ListUnmatchedPaymentsResponse]} */
    const [{ order }, { events }, { refunds }, { payments }] = await Promise.all([
      get(`/orders/${id}`),
      get('/events', its),
      get('/refunds', its),
      get('/payments/unmatched', its),
    ]);
    const metadata = Object.entries(order.metadata).map(([name, value]) => /** @type {[string, string]} */ ([name, value || '–']));
    return [
      h(
        'div.heading',
        {},
        h('div.named', {}, h('h1', { tabindex: -1 }, `Order ${id}`), orderBadge(order)),
        h('div.buttons', {}, ...orderActions(order)),
      ),
      h('div.columns', {}, panel('Details', details(order)), panel('Money', money(order))),
      payments.length > 0 && h('section.stack', {}, h('h2', {}, 'Payments to match'), paymentTable(payments)),
      refunds.length > 0 && h('section.stack', {}, h('h2', {}, 'Refunds'), refundTable(refunds)),
      h('div.columns', {}, panel('History', history(events)), metadata.length > 0 && panel('The shop’s metadata', facts(metadata))),
    ];
  },
});
