// The one button, which fits the state of the sale and of the buyer.

import { hasPassed } from '../shared/clock.js';
import { credential } from '../shared/credential.js';
import { h, submitted } from '../shared/dom.js';
import { buy, join } from './actions.js';
import { change, hasQueue, state, voucherId } from './state.js';
import { words } from './words.js';

/**
 * @param {Voucher} voucher
 * @returns {{label: string, act?: (quantity: number) => void}}
 */
function choose(voucher) {
  const begun = hasPassed(voucher.begin_time);
  if (voucher.state === 'VOUCHER_STATE_NOT_STARTED') {
    if (voucher.admission === 'ADMISSION_DRAW') return { label: begun ? words.join : words.enter, act: join };
    if (begun) return { label: words.buy, act: buy }; // the stream tells of the opening a moment later
  }
  if (voucher.state === 'VOUCHER_STATE_ON_SALE') return { label: words.buy, act: buy };
  if (voucher.state === 'VOUCHER_STATE_SOLD_OUT' && hasQueue(voucher)) return { label: words.join, act: join };
  return { label: words.closed[voucher.state] };
}

/**
 * How many units the buyer may ask for now: none while an order waits for payment, or they wait for a turn.
 * @param {Voucher} voucher
 */
function allowance(voucher) {
  const { orders, entry } = state;
  const awaitsOffer = entry?.state === 'WAITLIST_STATE_OFFERED' && !orders.some(({ id }) => id === entry.order_id);
  if (awaitsOffer || entry?.state === 'WAITLIST_STATE_WAITING' || orders.some(({ status }) => status === 'ORDER_STATUS_UNPAID')) return 0;
  return Math.min(voucher.max_quantity, voucher.per_user_limit - unitsHeld());
}

const unitsHeld = () =>
  state.orders
    .filter(({ status, use_time }) => use_time || (status !== 'ORDER_STATUS_CANCELLED' && status !== 'ORDER_STATUS_REFUNDED'))
    .reduce((units, order) => units + order.quantity, 0);

export function signInView() {
  const link = document.body.dataset.signIn?.replaceAll('{voucher_id}', voucherId);
  return h(
    'div.stack',
    {},
    state.signInRanOut && h('p.note', { role: 'alert' }, words.signedOut),
    link ? h('a.button.primary.large', { href: link }, words.signIn) : h('p.hint', {}, words.signInAtShop),
  );
}

/** @param {Voucher} voucher */
export function buttonView(voucher) {
  if (!credential.get()) return signInView();
  const most = allowance(voucher);
  if (most < 1 && !state.request) return undefined;
  const { label, act } = state.request ? { label: words.sending } : state.buyerIsKnown ? choose(voucher) : { label: words.loading };
  if (unitsHeld() > 0 && !state.wantsMore && !state.request) {
    // A step of its own, so that the second half of a double click cannot buy again.
    return act && h('button.large', { onclick: () => change({ wantsMore: true }) }, words.buyMore);
  }
  const onsubmit = submitted(({ quantity = '1' }) => {
    const wanted = Number(quantity.normalize('NFKC'));
    if (Number.isInteger(wanted) && wanted >= 1 && wanted <= most) act?.(wanted);
    else change({ refusal: words.badQuantity(String(most)) });
  });
  const mayChoose = most > 1 && (act || state.request || voucher.state === 'VOUCHER_STATE_NOT_STARTED');
  return h(
    'form.buy',
    { onsubmit },
    mayChoose &&
      h(
        'label',
        {},
        `${words.quantity} (1–${most})`,
        h('input', { name: 'quantity', value: 1, inputmode: 'numeric', maxlength: 6, autocomplete: 'off' }),
      ),
    h('button.primary.large', { 'aria-disabled': !act && 'true' }, label),
  );
}
