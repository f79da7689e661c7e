// The drop page: one sale, as one buyer sees it.

import { serverNow } from '../shared/clock.js';
import { h, patch } from '../shared/dom.js';
import { languageButton } from '../shared/language.js';
import { resumePurchase } from './actions.js';
import { buttonView, signInView } from './button-view.js';
import { followBuyer } from './buyer.js';
import { detailsView, offerView, progressView } from './offer-view.js';
import { orderHeadline, orderView } from './order-view.js';
import { drawView, placeView, standing } from './place-view.js';
import { followSale } from './sale.js';
import { observers, state } from './state.js';
import { words } from './words.js';

const main = h('main.stack');
const [connection, announcement] = [h('p.note', { role: 'alert' }), h('p.unseen', { role: 'status' })];

/** @param {Voucher} voucher */
function saleView(voucher) {
  const orders = state.orders.filter((order, i) => order.status !== 'ORDER_STATUS_CANCELLED' || (i === 0 && !standing()));
  const button = buttonView(voucher);
  // Once the buyer has an order or a place, that is what they came to see.
  const progress = (button || (orders.length === 0 && standing())) && progressView(voucher);
  const message = state.request === 'retrying' ? words.retrying : state.refusal;
  return [
    h('section.ticket', {}, offerView(voucher), h('div.stub.stack', {}, progress, button, h('p.note', { role: 'alert' }, message))),
    placeView(),
    orders.length > 0 && h('div.stack', { 'data-key': 'orders' }, ...orders.map(orderView)),
    drawView(),
    detailsView(voucher),
  ];
}

function absenceView() {
  if (!state.absence) return h('div', { role: 'status' }, h('h1.loading', {}, words.loading));
  return h(
    'section.card.stack.own',
    {},
    h('h1', {}, words[state.absence]),
    state.absence === 'missing' ? h('p', {}, words.missingAdvice) : signInView(),
  );
}

function render() {
  const { voucher, orders } = state;
  const news = standing()?.[0] ?? (orders[0] && orderHeadline(orders[0]));
  const title = [news, voucher?.title ?? words[state.absence ?? 'loading']].filter(Boolean).join(' · ');
  if (document.title !== title) document.title = title;
  patch(connection, (state.saleIsStale || state.buyerIsStale) && words.reconnecting);
  patch(announcement, news);
  patch(main, connection, announcement, ...(voucher ? saleView(voucher) : [absenceView()]));
}

/** Draws the page as each second to the opening ends, so that the button comes alive on time. */
function tick() {
  render();
  const untilOpening = (state.voucher ? Date.parse(state.voucher.begin_time) : 0) - serverNow();
  setTimeout(tick, ((untilOpening % 1000) + 1000) % 1000 || 1000);
}

document.body.replaceChildren(h('header', {}, languageButton()), main);
observers.push(render);
tick();
followSale();
followBuyer();
resumePurchase();
