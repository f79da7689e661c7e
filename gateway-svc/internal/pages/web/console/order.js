// One order and its history.

import { get } from '../shared/api.js';
import { facts, h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { formatMoney } from '../shared/money.js';
import { orderActions } from './order-actions.js';
import { saleLink } from './orders.js';
import { nameOf, orderBadge, orderLink, panel, userLink } from './parts.js';
import { exactlyWhen } from './zone.js';

/** @type {Partial<Record<RefundOrigin, string>>} */
const refundOrigins = {
  REFUND_ORIGIN_REQUEST: 'The buyer’s request',
  REFUND_ORIGIN_SHOP: 'The shop',
  REFUND_ORIGIN_SALE_CANCELLED: 'The sale’s cancellation',
  REFUND_ORIGIN_REVOKED: 'The user’s revocation',
};

/** @param {OrderEvent} event */
function detailOf({ type, order, refused_payment }) {
  switch (type.replace('ORDER_EVENT_TYPE_', '')) {
    case 'PLACED':
      return order.offer && `Offered to ticket ${order.offer.ticket} of the ${order.offer.drawn ? 'draw' : 'waiting list'}`;
    case 'PAID':
      return `${nameOf(order.pay_type)}, ${order.payment_ref}`;
    case 'EXTENDED':
      return `Until ${exactlyWhen(order.pay_deadline)}`;
    case 'REFUND_REQUESTED':
    case 'REFUNDED':
      return order.refund_reason;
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
    ['Total', formatMoney(order.pay_value, order.currency)],
    ['Pay by', order.status === 'ORDER_STATUS_UNPAID' && exactlyWhen(order.pay_deadline)],
    ['Payment', order.payment_ref && `${nameOf(order.pay_type)}, ${order.payment_ref}`],
    ['Code', order.redeem_code && h('code', {}, order.redeem_code)],
    ['Redeemed', exactlyWhen(order.use_time)],
    ['Cancelled', order.status === 'ORDER_STATUS_CANCELLED' && nameOf(order.cancel_reason)],
    ['Refunded by', refundOrigins[order.refund_origin]],
    ['Reason for the refund', order.refund_reason],
    ['In place of', orderLink(order.replaces_order_id)],
    ['Replaced by', orderLink(order.replacement_order_id)],
  ]);

/**
 * @param {Int64} id
 * @returns {import('./view.js').View}
 */
export const orderView = (id) => ({
  every: 1000,
  async load() {
    /** @type {[OrderReply, {events: OrderEvent[]}]} */
    const [{ order }, { events }] = await Promise.all([get(`/orders/${id}`), get('/events', { order_id: id, page_size: '1000' })]);
    return [
      h(
        'div.heading',
        {},
        h('div.named', {}, h('h1', { tabindex: -1 }, `Order ${id}`), orderBadge(order)),
        h('div.buttons', {}, ...orderActions(order)),
      ),
      h('div.columns', {}, panel('Details', details(order)), panel('History', history(events))),
    ];
  },
});
