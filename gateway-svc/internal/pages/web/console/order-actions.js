// What an operator can do to an order. A request id is made as its question opens, so pressing twice acts once.

import { call, get, newRequestId } from '../shared/api.js';
import { h } from '../shared/dom.js';
import { formatMoney } from '../shared/money.js';
import { button, options, textField } from './parts.js';
import { may } from './role.js';
import { extend } from './sale-actions.js';
import { counted } from './totals.js';
import { confirmThen, ifUnchanged } from './view.js';

/** @type {[string, string][]} */
const payTypes = [
  ['PAY_TYPE_CARD', 'Card'],
  ['PAY_TYPE_ALIPAY', 'Alipay'],
  ['PAY_TYPE_WECHAT', 'WeChat Pay'],
  ['PAY_TYPE_BALANCE', 'Balance'],
  ['PAY_TYPE_OTHER', 'Other'],
];

/**
 * @typedef {object} Step
 * @property {string} label
 * @property {string} route
 * @property {(order: Order) => string} consequence
 * @property {string} done
 * @property {(values: Record<string, string>, request_id: string, order: Order) => object} body
 * @property {() => Child[]} [fields]
 * @property {'primary' | 'danger'} [look]
 */

/** @param {Order} order @param {Step} step */
function stepButton(order, { label, route, consequence, done, body, fields, look }) {
  function open() {
    const [path, requestId] = [`/orders/${order.id}`, newRequestId()];
    const question = {
      title: `${label}?`,
      consequence: () => consequence(order),
      fields: fields?.(),
      confirm: label,
      dangerous: look === 'danger',
    };
    confirmThen(question, async (values) => {
      /** @type {OrderReply} */
      const reply = await ifUnchanged(
        call('POST', `${path}/${route}`, body(values, requestId, order)),
        async () => ({ order } = await get(path)),
      );
      if (reply.order.id !== order.id) location.hash = `#/orders/${reply.order.id}`; // a late payment's replacement
      return done;
    });
  }
  return button(label, open, look);
}

/** @param {Order} order */
const total = (order) => formatMoney(order.pay_value, order.currency);
/** @param {Order} order */
const unitsReturn = (order) => `${counted(order.quantity, 'unit')} will return to the sale’s stock`;

/** @param {Order} order */
const debt = (order) => (order.payment_not_needed ? 'Nothing was paid for it' : `The shop must send back ${total(order)}`);

/** @param {Order} order */
function payButton(order) {
  const late = order.status !== 'ORDER_STATUS_UNPAID';
  return stepButton(order, {
    label: late ? 'Record a late payment' : 'Mark paid',
    route: 'pay',
    look: 'primary',
    consequence: () =>
      `This records that the shop has received ${total(order)}, and gives the buyer their code. ${late ? 'The order has expired, so it is bought again if stock allows.' : 'No money moves here.'}`,
    fields: () => [
      h('label', {}, 'Paid by', h('select', { name: 'pay_type' }, ...options(payTypes))),
      textField('Payment reference', 'payment_ref', { required: true, maxlength: 128, value: `console-${order.id}` }),
    ],
    body: ({ pay_type, payment_ref }) => ({ pay_type, payment_ref: payment_ref.trim(), reacquire: late }),
    done: 'The order is paid.',
  });
}

/** @param {Order} order */
const refundButton = (order) =>
  stepButton(order, {
    label: 'Refund',
    route: 'refund',
    look: 'danger',
    consequence: (now) =>
      `This cannot be undone. ${debt(now)}, and ${now.use_time ? 'what was redeemed is not sold again' : unitsReturn(now)}.`,
    fields: () => [textField('Reason (optional)', 'reason', { maxlength: 500 })],
    body: ({ reason }, request_id, { version }) => ({ request_id, reason: reason.trim(), expected_version: version }),
    done: 'The order is refunded.',
  });

/** @param {Order} order one that is REFUNDING */
export const refundDecisions = (order) => [
  stepButton(order, {
    label: 'Approve refund',
    route: 'resolve-refund',
    consequence: () => `The code of ${order.user_id} stops working for good. ${debt(order)}, and ${unitsReturn(order)}.`,
    body: () => ({ request_id: order.refund_request_id, decision: 'REFUND_DECISION_APPROVE' }),
    done: 'The order is refunded.',
  }),
  stepButton(order, {
    label: 'Deny refund',
    route: 'resolve-refund',
    consequence: () => `The order of ${order.user_id} goes back to paid, and its code works again.`,
    body: () => ({ request_id: order.refund_request_id, decision: 'REFUND_DECISION_DENY' }),
    done: 'The request is denied.',
  }),
];

/** @type {Partial<Record<OrderStatus, (order: Order) => Child[]>>} */
const actionsByStatus = {
  ORDER_STATUS_UNPAID: (order) => [
    payButton(order),
    button('Extend deadline', () =>
      extend(`/orders/${order.id}`, 'The order keeps its units until this time.', Date.parse(order.pay_deadline ?? '')),
    ),
    stepButton(order, {
      label: 'Cancel order',
      route: 'cancel',
      look: 'danger',
      consequence: () => `It can no longer be paid, and ${unitsReturn(order)}.`,
      body: () => ({}),
      done: 'The order is cancelled.',
    }),
  ],
  ORDER_STATUS_PAID: (order) => [
    stepButton(order, {
      label: 'Redeem',
      route: 'redeem',
      consequence: () => 'The code is used up, as at a till.',
      body: (_, request_id) => ({ request_id }),
      done: 'The order is redeemed.',
    }),
    refundButton(order),
  ],
  ORDER_STATUS_REDEEMED: (order) => [
    may.changeSales &&
      stepButton(order, {
        label: 'Undo redemption',
        route: 'undo-redeem',
        consequence: () => 'The code can be used again. If the sale was cancelled or the user revoked, the order is refunded instead.',
        body: () => ({ request_id: order.redeem_request_id }),
        done: 'The redemption is undone.',
      }),
    refundButton(order),
  ],
  ORDER_STATUS_REFUNDING: refundDecisions,
  ORDER_STATUS_CANCELLED: (order) => [
    order.cancel_reason === 'CANCEL_REASON_EXPIRED' && order.replacement_order_id === '0' && payButton(order),
  ],
};

/** @param {Order} order */
export const orderActions = (order) => (may.changeOrders && actionsByStatus[order.status]?.(order)) || [];
