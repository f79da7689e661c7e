// The drop page: one sale, as one buyer sees it.
import { follow } from '../buyer/follow.js';
import { orderHeadline, orderView } from '../buyer/order-view.js';
import { openPage, signInView } from '../buyer/page.js';
import { buyer, notify, observers } from '../buyer/state.js';
import { words as common } from '../buyer/words.js';
import { serverNow } from '../shared/clock.js';
import { credential } from '../shared/credential.js';
import { h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { current, doubtOf } from '../shared/known.js';
import { narrowed } from '../shared/variant.js';
import { resumePurchase } from './actions.js';
import { allowance, buttonView } from './button-view.js';
import { detailsView, offerView, progressView } from './offer-view.js';
import { followPlace, placeIn } from './place.js';
import { drawView, placeHeadline, placeView } from './place-view.js';
import { dropOutdatedRefusal, refusalText } from './refusal.js';
import { sale } from './sale.js';
import { isOver, orders, state, unitsHeld, voucherId } from './state.js';
import { pickerView } from './variant-view.js';
import { words } from './words.js';

/** @param {Order} order */
function smallerOffer({ offer, quantity, variant_id }) {
  const wanted = offer && state.entry?.ticket === offer.ticket && state.entry.variant_id === variant_id ? state.entry.quantity : 0;
  return wanted > quantity && words.smallerOffer(formatCount(quantity), formatCount(wanted));
}

/** @param {boolean} hasPlace */
function ordersView(hasPlace) {
  const shown = orders().filter((order, i) => order.status !== 'ORDER_STATUS_CANCELLED' || (i === 0 && !hasPlace));
  return shown.length > 0 && h('div.stack', { 'data-key': 'orders' }, ...shown.map((order) => orderView(order, smallerOffer(order))));
}

/** @param {Voucher} voucher */
function saleView(voucher) {
  const [button, hasPlace] = [buttonView(voucher), Boolean(placeIn(voucher))];
  // Once the buyer has an order, that is what they came to see.
  const isShopping = Boolean(button) || unitsHeld() === 0;
  const progress = isShopping && current(state.sale) && progressView(voucher);
  const picker = button && !isOver(voucher) && (unitsHeld() === 0 || state.wantsMore) && pickerView(voucher);
  const message = state.request === 'retrying' ? words.retrying : refusalText(narrowed(voucher, state.variant), allowance(voucher));
  return [
    h(
      'section.ticket',
      {},
      offerView(voucher, isShopping),
      h('div.stub.stack', {}, progress, picker, button, h('p.note', { role: 'alert' }, message)),
    ),
    placeView(voucher),
    ordersView(hasPlace),
    drawView(),
    isShopping && detailsView(voucher),
  ];
}

function absenceView() {
  if (orders().length > 0) return [h('h1', {}, words.yourOrders), undefined, ordersView(false)];
  const isSure = !credential.get() || buyer.connectedAt > 0;
  if (!state.absence || !isSure) return [h('div', { role: 'status' }, h('h1.loading', {}, common.loading))];
  const isMissing = state.absence === 'missing' && !buyer.signInRanOut;
  const advice = isMissing ? h('p', {}, words.missingAdvice) : signInView(voucherId, words.signIn, words.signInAtShop);
  return [h('section.card.stack.own', {}, h('h1', {}, isMissing ? words.missing : words.private), advice)];
}

/** Draws the page as each second to the opening ends, so that the button comes alive on time. */
function tick() {
  notify();
  const untilOpening = Date.parse(state.sale.value?.begin_time ?? '') - serverNow();
  setTimeout(tick, ((untilOpening % 1000) + 1000) % 1000 || 1000);
}

observers.push(followPlace, dropOutdatedRefusal);
openPage(() => {
  const [voucher, [newest]] = [state.sale.value, orders()];
  return {
    title: voucher?.title ?? newest?.terms?.title ?? (state.absence ? words[state.absence] : common.loading),
    news: (voucher && placeHeadline(voucher)) ?? (newest && orderHeadline(newest)),
    doubt: doubtOf(buyer.orders) ?? doubtOf(state.sale),
    link: credential.get() && h('a.button.quiet', { href: '/wallet/' }, common.wallet),
    children: voucher ? saleView(voucher) : absenceView(),
  };
});
tick();
follow(sale);
resumePurchase();
