// What a buyer can do to an order. Each request is safe to send again.
import { asApiError, call, newRequestId } from '../shared/api.js';
import { ask } from '../shared/dialog.js';
import { h } from '../shared/dom.js';
import { noteOrder } from './state.js';
import { words } from './words.js';

/** @param {unknown} error */
export const explainFailure = (error) => (asApiError(error).reason === 'WRONG_ORDER_STATUS' ? words.changedMeanwhile : words.failed);

/** @param {Order} order @param {string} route @param {object} body */
async function step({ id }, route, body) {
  /** @type {OrderReply} */
  const { order } = await call('POST', `/orders/${id}/${route}`, body);
  noteOrder(order);
}

/** @param {Order} order */
export function cancel(order) {
  const [title, consequence] = order.payment_not_needed ? words.giveBack : words.cancel;
  const act = () => step(order, 'cancel', {});
  return ask({ title, consequence: () => consequence, confirm: title, dismiss: words.keep, dangerous: true, act, explain: explainFailure });
}

/** @param {Order} order */
export function requestRefund(order) {
  const [[title, consequence], request_id] = [words.refund, newRequestId()];
  return ask({
    title,
    consequence: () => consequence,
    fields: [h('label', {}, words.refundReason, h('input', { name: 'reason', maxlength: 500, autocomplete: 'off' }))],
    confirm: title,
    dismiss: words.keep,
    act: ({ reason }) => step(order, 'request-refund', { request_id, reason: reason.trim() }),
    explain: explainFailure,
  });
}
