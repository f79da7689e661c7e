// The one button, which fits the state of the sale first, and then that of the buyer.
import { wasRevoked } from '../buyer/order-view.js';
import { signInView } from '../buyer/page.js';
import { buyer } from '../buyer/state.js';
import { words as common } from '../buyer/words.js';
import { hasPassed } from '../shared/clock.js';
import { credential } from '../shared/credential.js';
import { h, submitted } from '../shared/dom.js';
import { formatMoney } from '../shared/money.js';
import { narrowed, variantOf } from '../shared/variant.js';
import { buy, join, refuse } from './actions.js';
import { isWaiting, placeIn } from './place.js';
import { change, hasQueue, orders, state, unitsHeld, voucherId } from './state.js';
import { words } from './words.js';

/** @typedef {{label: string, act?: (quantity: number) => void}} Choice */

/**
 * @param {Voucher} voucher
 * @returns {Choice}
 */
function choiceOfSale(voucher) {
  const begun = hasPassed(voucher.begin_time);
  if (voucher.state === 'VOUCHER_STATE_NOT_STARTED') {
    if (voucher.admission === 'ADMISSION_DRAW') return { label: begun ? words.join : words.enter, act: join };
    if (begun) return { label: words.buy, act: buy }; // the stream tells of the opening a moment later
  }
  if (voucher.state === 'VOUCHER_STATE_ON_SALE') return { label: words.buy, act: buy };
  if (voucher.state === 'VOUCHER_STATE_SOLD_OUT' && hasQueue(voucher)) return { label: words.join, act: join };
  return { label: words.closed[voucher.state] ?? '' };
}

const isBarred = () =>
  orders().some(wasRevoked) ||
  state.entry?.state === 'WAITLIST_STATE_REVOKED' ||
  ['USER_BARRED', 'TOO_MANY_CANCELLATIONS'].includes(state.refusal?.reason ?? '');

/**
 * @param {Voucher} voucher
 * @returns {Choice}
 */
function choiceOfBuyer(voucher) {
  const choice = choiceOfSale(narrowed(voucher, state.variant));
  if (state.request) return { label: words.sending };
  if (!choice.act) return choice;
  if (!buyer.connectedAt || (hasQueue(voucher) && !state.queueIsKnown)) return { label: common.loading };
  if (isBarred()) return { label: words.barred };
  return voucher.variants.length > 0 && !variantOf(voucher, state.variant) ? { label: words.chooseFirst } : choice;
}

/**
 * How many units the buyer may ask for now: none while an order waits for payment, or they wait for a turn.
 * @param {Voucher} voucher
 */
export function allowance(voucher) {
  const place = placeIn(voucher);
  if (isWaiting(place) || place === 'served' || place === 'offered') return 0;
  if (orders().some(({ status }) => status === 'ORDER_STATUS_UNPAID')) return 0;
  return Math.min(voucher.max_quantity, voucher.per_user_limit - unitsHeld());
}

/** @param {Voucher} voucher */
function visitorsView(voucher) {
  const { label, act } = choiceOfSale(voucher);
  if (act || voucher.state === 'VOUCHER_STATE_NOT_STARTED') return signInView(voucherId, words.signIn, words.signInAtShop);
  return h(
    'div.stack',
    {},
    h('button.primary.large', { 'aria-disabled': 'true' }, label),
    signInView(voucherId, words.signInForOrders, '', 'a.aside'),
  );
}

/** @param {Voucher} voucher @param {number} most */
function quantityView(voucher, most) {
  const wanted = Number(state.typedQuantity.normalize('NFKC'));
  const hasTotal = Number.isInteger(wanted) && wanted >= 1 && wanted <= most && voucher.pay_value !== '0';
  const oninput = (/** @type {Event} */ { target }) => change({ typedQuantity: /** @type {HTMLInputElement} */ (target).value });
  const input = { name: 'quantity', value: state.typedQuantity, inputmode: 'numeric', maxlength: 6, autocomplete: 'off', oninput };
  return h(
    'div.stack',
    { 'data-key': orders().length },
    h('label', {}, `${common.quantity} (1–${most})`, h('input', input)),
    h(
      'p.total',
      { role: 'status' },
      hasTotal && h('span', {}, common.total),
      hasTotal && h('b', {}, formatMoney(BigInt(voucher.pay_value) * BigInt(wanted), voucher.currency)),
    ),
  );
}

/** @param {Voucher} voucher */
export function buttonView(voucher) {
  if (!credential.get()) return visitorsView(voucher);
  const most = allowance(voucher);
  if (most < 1 && !state.request) return undefined;
  const { label, act } = choiceOfBuyer(voucher);
  if (unitsHeld() > 0 && !state.wantsMore && !state.request) {
    return choiceOfSale(voucher).act && !isBarred() && h('button.large', { onclick: () => change({ wantsMore: true }) }, words.buyMore);
  }
  const onsubmit = submitted(({ quantity = '1' }) => {
    const wanted = Number(quantity.normalize('NFKC'));
    if (Number.isInteger(wanted) && wanted >= 1 && wanted <= most) act?.(wanted);
    else refuse('BAD_QUANTITY', wanted);
  });
  const mayChoose = most > 1 && (act || state.request || voucher.state === 'VOUCHER_STATE_NOT_STARTED');
  return h(
    'form.buy',
    { onsubmit },
    mayChoose && quantityView(narrowed(voucher, state.variant), most),
    h('button.primary.large', { 'aria-disabled': !act && 'true' }, label),
  );
}
