// What an operator can do to a refund or an unmatched payment. Each call is safe to send again.

import { call, get } from '../shared/api.js';
import { formatMoney } from '../shared/money.js';
import { explain } from './explain.js';
import { InputError, inField, parseAmount } from './input.js';
import { button, checkbox, textField } from './parts.js';
import { may } from './role.js';
import { confirmThen, ifUnchanged, report } from './view.js';

export const alreadySent = () => may.recordMoney && checkbox('The money has gone back already', 'already_sent');

/** @param {Refund | undefined} refund */
export function whatIsOwed(refund) {
  if (!refund) return 'Nothing is owed.';
  const sum = formatMoney(refund.amount, refund.currency);
  return refund.state === 'REFUND_STATE_SENT' ? `${sum} is recorded as sent.` : `${sum} is on the list of refunds to send.`;
}

/**
 * Says why an order can take no payment, or '' if it can.
 * @param {Order} order
 */
export function whyUnpayable({ status, cancel_reason, replacement_order_id, replaces_order_id }) {
  const replaceable = cancel_reason === 'CANCEL_REASON_EXPIRED' && replacement_order_id === '0' && replaces_order_id === '0';
  return status === 'ORDER_STATUS_UNPAID' || replaceable ? '' : 'This order can no longer be paid.';
}

/** @param {Order} order */
export const ifLate = (order) =>
  order.status === 'ORDER_STATUS_UNPAID'
    ? 'No money moves here.'
    : 'The order has expired, so it is bought again if stock allows. Otherwise the payment becomes a refund.';

/** @param {Refund} refund */
export const confirmButton = ({ id, amount, currency, payment_ref }) =>
  may.recordMoney &&
  button('Mark sent', () =>
    confirmThen(
      {
        title: 'Mark sent?',
        consequence: () =>
          `First send ${formatMoney(amount, currency)} back to payment ${payment_ref} at your provider, with ${id} as the refund’s key. No money moves here.`,
        fields: [textField('Provider’s reference (optional)', 'provider_ref', { maxlength: 128 })],
        confirm: 'Mark sent',
      },
      async ({ provider_ref }) => {
        await call('POST', `/refunds/${id}/confirm`, { provider_ref: provider_ref.trim() });
        return 'The refund is marked as sent.';
      },
    ),
  );

/** @param {UnmatchedPayment} payment */
async function accept({ order_id, payment_ref, pay_type, amount = '0', currency }) {
  const path = `/orders/${order_id}`;
  /** @type {Order} */
  let order;
  const readOrder = async () => ({ order } = await get(path));
  try {
    await readOrder();
  } catch (error) {
    return report(`The payment was not accepted. ${explain(error)}`);
  }
  const obstacle = () => whyUnpayable(order) || (currency === order.currency ? '' : 'The payment is in another currency than the order.');
  const excess = () => BigInt(amount) - BigInt(order.pay_value);
  function consequence() {
    const difference =
      excess() < 0n ? `a discount of ${formatMoney(-excess(), currency)}` : `a surcharge of ${formatMoney(excess(), currency)}`;
    return obstacle() || `${formatMoney(amount, currency)} pays the order, with ${difference}. ${ifLate(order)}`;
  }
  return confirmThen({ title: 'Accept this payment?', consequence, confirm: 'Accept' }, async () => {
    if (obstacle()) throw new InputError('Send the payment back instead.');
    const figures = excess() < 0n ? { discount: String(-excess()) } : { surcharge: String(excess()) };
    const body = { payment_ref, pay_type, amount, currency, ...figures, reacquire: true, expected_version: order.version };
    await ifUnchanged(call('POST', `${path}/pay`, body), readOrder);
    return 'The order is paid.';
  });
}

/** @param {UnmatchedPayment} payment */
const refuse = ({ payment_ref, amount, currency }) =>
  confirmThen(
    {
      title: 'Send this payment back?',
      consequence: () => `It will never pay an order, and ${amount ? formatMoney(amount, currency) : 'its amount'} becomes a refund.`,
      fields: [
        !amount && textField(`Amount paid ${currency && `(${currency})`}`, 'amount', { required: true, inputmode: 'decimal' }),
        alreadySent(),
      ],
      confirm: 'Send back',
      dangerous: true,
    },
    async (values) => {
      const sum = amount ?? inField('amount', 'The amount', () => parseAmount(values.amount, currency));
      /** @type {{refund?: Refund}} */
      const { refund } = await call('POST', '/payments/refuse', {
        payment_ref,
        amount: sum,
        currency,
        already_sent: Boolean(values.already_sent),
      });
      return whatIsOwed(refund);
    },
  );

/** @param {UnmatchedPayment} payment */
export const paymentButtons = (payment) =>
  may.recordMoney ? [payment.amount && button('Accept', () => accept(payment)), button('Send back', () => refuse(payment))] : [];
