// What waits for a person: requests to decide, refunds to send and payments to match.

import { get } from '../shared/api.js';
import { h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { formatMoney, shareOf } from '../shared/money.js';
import { confirmButton, paymentButtons } from './money-actions.js';
import { refundDecisions } from './order-actions.js';
import { saleLink } from './orders.js';
import { badge, empty, heading, nameOf, orderLink, pager, table, tabs, userLink } from './parts.js';
import { may } from './role.js';
import { exactlyWhen } from './zone.js';

/** @type {Partial<Record<RefundOrigin, string>>} */
export const refundOrigins = {
  REFUND_ORIGIN_REQUEST: 'The buyer’s request',
  REFUND_ORIGIN_SHOP: 'The shop',
  REFUND_ORIGIN_SALE_CANCELLED: 'The sale’s cancellation',
  REFUND_ORIGIN_REVOKED: 'The user’s revocation',
  REFUND_ORIGIN_PAYMENT_REFUSED: 'A refused payment',
  REFUND_ORIGIN_LAPSED: 'The voucher’s lapse',
};

/**
 * Returns a table whose last column has buttons, if the key may use them.
 * @template Item
 * @param {string[]} columns
 * @param {Item[]} items
 * @param {(item: Item) => [key: string, ...cells: Child[]]} cells
 * @param {(item: Item) => Child[]} buttons
 */
const workTable = (columns, items, cells, buttons) =>
  may.changeOrders && items.some((item) => buttons(item).some(Boolean))
    ? table(
        columns,
        items.map((item) => [...cells(item), h('div.buttons', {}, ...buttons(item))]),
      )
    : table(columns.slice(0, -1), items.map(cells));

/** @param {Order[]} orders */
const requestTable = (orders) =>
  workTable(
    ['Order', 'User', 'Sale', 'Units', 'Amount', 'Reason', 'Asked', 'Decision'],
    orders,
    (order) => [
      order.id,
      orderLink(order.id),
      userLink(order.user_id),
      saleLink(order),
      `${formatCount(order.requested_quantity)} of ${formatCount(order.quantity)}`,
      formatMoney(shareOf(order, order.requested_quantity), order.currency),
      order.refund_reason,
      exactlyWhen(order.update_time),
    ],
    refundDecisions,
  );

/** @param {Refund[]} refunds */
export const refundTable = (refunds) =>
  workTable(
    ['Refund', 'State', 'Amount', 'To payment', 'Cause', 'Due since', 'Confirmation'],
    refunds,
    (refund) => [
      refund.id,
      h('a', { href: `#/orders/${refund.order_id}` }, h('code', {}, refund.id)),
      h('span', {}, badge(refund.state), refund.provider_ref && ` ${refund.provider_ref}`),
      formatMoney(refund.amount, refund.currency),
      refund.payment_ref,
      refundOrigins[refund.origin],
      exactlyWhen(refund.create_time),
    ],
    (refund) => [refund.state !== 'REFUND_STATE_SENT' && confirmButton(refund)],
  );

/** @param {UnmatchedPayment[]} payments */
export const paymentTable = (payments) =>
  workTable(
    ['Payment', 'Amount', 'Paid by', 'Sent for order', 'Recorded', 'Decision'],
    payments,
    (payment) => [
      payment.payment_ref,
      payment.payment_ref,
      payment.amount ? formatMoney(payment.amount, payment.currency) : 'Not known',
      nameOf(payment.pay_type),
      orderLink(payment.order_id),
      exactlyWhen(payment.create_time),
    ],
    paymentButtons,
  );

/** @type {Record<string, {name: string, title: string, none: string, read: (page_token: string) => Promise<[Child, string]>}>} */
const lists = {
  '': {
    name: 'Requests',
    title: 'Refund requests',
    none: 'No request is waiting for a decision.',
    async read(page_token) {
      /** @type {OrderPage} */
      const page = await get('/orders', { all_users: 'true', status: 'ORDER_STATUS_REFUNDING', page_token });
      return [page.orders.length > 0 && requestTable(page.orders), page.next_page_token];
    },
  },
  '/due': {
    name: 'To send',
    title: 'Refunds to send',
    none: 'No refund is due.',
    async read(page_token) {
      /** @type {ListRefundsResponse} */
      const page = await get('/refunds', { state: 'REFUND_STATE_DUE', page_token });
      return [page.refunds.length > 0 && refundTable(page.refunds), page.next_page_token];
    },
  },
  '/unmatched': {
    name: 'Payments to match',
    title: 'Payments to match',
    none: 'Every payment has paid an order or become a refund.',
    async read(page_token) {
      /** @type {ListUnmatchedPaymentsResponse} */
      const page = await get('/payments/unmatched', { page_token });
      return [page.payments.length > 0 && paymentTable(page.payments), page.next_page_token];
    },
  },
};

/**
 * @param {string} tab
 * @param {Record<string, string>} filters
 * @returns {import('./view.js').View}
 */
export const moneyView = (tab, { page = '', earlier = '' }) => ({
  every: 3000,
  async load() {
    const list = lists[tab] ?? lists[''];
    const [rows, next] = await list.read(page);
    const links = Object.entries(lists).map(([path, one]) => ({ name: one.name, href: `#/refunds${path}`, current: one === list }));
    return [
      heading(list.title),
      tabs('Money', 'filters', links),
      rows || empty(list.none),
      pager(`/refunds${tab}`, { page, earlier }, next),
    ];
  },
});
