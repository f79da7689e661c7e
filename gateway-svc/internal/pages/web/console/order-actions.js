// What an operator can do to an order. A request id is made as its question opens, so pressing twice acts once.

import { call, get, newRequestId } from '../shared/api.js';
import { h } from '../shared/dom.js';
import { formatMoney, shareOf } from '../shared/money.js';
import { InputError, inField, parseAmount, parseCount } from './input.js';
import { alreadySent, ifLate, whatIsOwed, whyUnpayable } from './money-actions.js';
import { button, checkbox, options, textField } from './parts.js';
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
 * @property {(order: Order, values: Record<string, string>) => string} consequence
 * @property {string | ((refund?: Refund) => string)} done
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
      consequence: (/** @type {Record<string, string>} */ values) => consequence(order, values),
      fields: fields?.(),
      confirm: label,
      dangerous: look === 'danger',
    };
    confirmThen(question, async (values) => {
      /** @type {OrderReply & {refund?: Refund}} */
      const reply = await ifUnchanged(
        call('POST', `${path}/${route}`, body(values, requestId, order)),
        async () => ({ order } = await get(path)),
      );
      if (reply.order.id !== order.id) location.hash = `#/orders/${reply.order.id}`; // a late payment's replacement
      return typeof done === 'string' ? done : done(reply.refund);
    });
  }
  return button(label, open, look);
}

/** @param {number} units */
const unitsReturn = (units) => `${counted(units, 'unit')} will return to the sale’s stock`;

/** @param {Order} order @param {bigint} amount */
function debt(order, amount) {
  if (amount > 0n) return `The shop must send back ${formatMoney(amount, order.currency)}`;
  return order.paid_amount === '0' ? 'Nothing was paid for it' : 'No money goes back';
}

/**
 * The payment goes with the order's version. So an order that expires meanwhile refuses nothing, and is offered as late.
 * @param {Order} order
 */
const payButton = (order) =>
  may.recordMoney &&
  stepButton(order, {
    label: order.status === 'ORDER_STATUS_UNPAID' ? 'Mark paid' : 'Record a late payment',
    route: 'pay',
    look: 'primary',
    consequence: (now) =>
      whyUnpayable(now) ||
      `This records that the shop has received ${formatMoney(now.pay_value, now.currency)}, and gives the buyer their code. ${ifLate(now)}`,
    fields: () => [
      h('label', {}, 'Paid by', h('select', { name: 'pay_type' }, ...options(payTypes))),
      textField('Payment reference', 'payment_ref', { required: true, maxlength: 128, value: `console-${order.id}` }),
    ],
    body({ pay_type, payment_ref }, _, now) {
      if (whyUnpayable(now)) throw new InputError('Nothing was recorded.');
      return { pay_type, payment_ref: payment_ref.trim(), reacquire: true, expected_version: now.version };
    },
    done: 'The order is paid.',
  });

/** @param {number} most */
const unitsField = (most) => textField('Units', 'quantity', { required: true, inputmode: 'numeric', value: most });

/** @param {string} typed @param {number} least @param {number} most */
const readUnits = (typed, least, most) => Number(inField('quantity', 'Units', () => parseCount(typed, least, most)));

/** @param {Order} order @param {Record<string, string>} values */
function refundFigures(order, { quantity, amount = '' }) {
  const left = order.quantity - order.refunded_quantity;
  const units = quantity === undefined ? left : readUnits(quantity, 0, left);
  const sum = amount.trim() ? BigInt(inField('amount', 'The amount', () => parseAmount(amount, order.currency))) : shareOf(order, units);
  const most = BigInt(order.paid_amount) - BigInt(order.refunded_amount);
  if (sum > most) throw new InputError(`The amount can be at most ${formatMoney(most, order.currency)}.`, 'amount');
  if (units === 0 && sum === 0n) throw new InputError('Give some units, or an amount.', 'amount');
  return { units, sum };
}

/** @param {Order} order @param {Record<string, string>} values */
function refundConsequence(order, values) {
  try {
    const { units, sum } = refundFigures(order, values);
    const returning = values.keep_off_sale ? 0 : Math.min(units, order.unused_quantity);
    const others = values.keep_off_sale ? 'no unit is sold again' : 'what was redeemed is not sold again';
    const fates = [returning > 0 && unitsReturn(returning), returning < units && others].filter(Boolean).join('; ');
    const money = values.already_sent && sum > 0n ? `${formatMoney(sum, order.currency)} is recorded as sent` : debt(order, sum);
    return `This cannot be undone. ${money}, and ${fates || 'the buyer keeps their units'}.`;
  } catch (error) {
    return /** @type {InputError} */ (error).message;
  }
}

/** @param {Order} order */
const refundButton = (order) =>
  stepButton(order, {
    label: 'Refund',
    route: 'refund',
    look: 'danger',
    consequence: refundConsequence,
    fields: () => [
      unitsField(order.quantity - order.refunded_quantity),
      order.paid_amount !== '0' && textField('Amount, if not those units’ share', 'amount', { inputmode: 'decimal' }),
      textField('Reason (optional)', 'reason', { maxlength: 500 }),
      checkbox('Keep the units off sale', 'keep_off_sale'),
      order.paid_amount !== '0' && alreadySent(),
    ],
    body(values, request_id, now) {
      const { units, sum } = refundFigures(now, values);
      const flags = { keep_off_sale: Boolean(values.keep_off_sale), already_sent: Boolean(values.already_sent) };
      return { request_id, reason: values.reason.trim(), quantity: units, amount: String(sum), ...flags, expected_version: now.version };
    },
    done: (refund) => `The refund is recorded. ${whatIsOwed(refund)}`,
  });

/** @param {Order} order */
const undoButton = (order) =>
  may.changeSales &&
  order.redeem_request_id &&
  stepButton(order, {
    label: 'Undo redemption',
    route: 'undo-redeem',
    consequence: () =>
      'The units of its latest redemption can be used again. If the sale was cancelled, the user revoked or the voucher has lapsed, they may be refunded instead.',
    body: () => ({ request_id: order.redeem_request_id }),
    done: (refund) => `The redemption is undone.${refund ? ` ${whatIsOwed(refund)}` : ''}`,
  });

/** @param {Order} order one that is REFUNDING */
export const refundDecisions = (order) => [
  stepButton(order, {
    label: 'Approve refund',
    route: 'resolve-refund',
    consequence: () =>
      `${order.user_id} gives up ${counted(order.requested_quantity, 'unit')} for good. ${debt(order, shareOf(order, order.requested_quantity))}, and ${unitsReturn(order.requested_quantity)}.`,
    body: () => ({ request_id: order.refund_request_id, decision: 'REFUND_DECISION_APPROVE' }),
    done: (refund) => `The request is approved. ${whatIsOwed(refund)}`,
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
      consequence: () => `It can no longer be paid, and ${unitsReturn(order.quantity)}.`,
      body: () => ({}),
      done: 'The order is cancelled.',
    }),
  ],
  ORDER_STATUS_PAID: (order) => [
    stepButton(order, {
      label: 'Redeem',
      route: 'redeem',
      consequence: () => `Its units are used, as at a till. It has ${counted(order.unused_quantity, 'unused unit')}.`,
      fields: () => [order.unused_quantity > 1 && unitsField(order.unused_quantity)],
      body: ({ quantity = '1' }, request_id) => ({ request_id, quantity: readUnits(quantity, 1, order.unused_quantity) }),
      done: 'The redemption is recorded.',
    }),
    undoButton(order),
    refundButton(order),
  ],
  ORDER_STATUS_REDEEMED: (order) => [undoButton(order), refundButton(order)],
  ORDER_STATUS_REFUNDING: refundDecisions,
  ORDER_STATUS_REFUNDED: (order) => [order.refunded_amount !== order.paid_amount && refundButton(order)],
  ORDER_STATUS_CANCELLED: (order) => [!whyUnpayable(order) && payButton(order)],
};

/** @param {Order} order */
export const orderActions = (order) => (may.changeOrders && actionsByStatus[order.status]?.(order)) || [];
