// Follows the buyer's orders and place. They are read from the server, so a reload or another device loses nothing.

import { asApiError, get, ignoring } from '../shared/api.js';
import { credential } from '../shared/credential.js';
import { backoff, jittered, sleep, untilVisible } from '../shared/retry.js';
import { noteCommitment } from './draw-check.js';
import { change, dropToken, hasQueue, observers, state, voucherId, voucherPath, withOrders } from './state.js';

/** An order whose reply was lost may take this long to show. */
const transitTime = 20_000;

let expectOrderUntil = 0;
let lookAgain = () => {};

/** Looks now, and often for a while. */
export function expectChange() {
  expectOrderUntil = Date.now() + transitTime;
  lookAgain();
}

/** @param {Voucher} voucher */
async function read(voucher) {
  const before = state.entry;
  /** @type {[OrderPage, false | undefined | {entry: WaitlistEntry}, false | {draw: Draw}]} */
  const [page, place, drawn] = await Promise.all([
    get('/orders', { voucher_id: voucherId, page_size: '100' }),
    hasQueue(voucher) && get(`${voucherPath}/waitlist/entry`).catch(ignoring('NOT_FOUND')),
    voucher.admission === 'ADMISSION_DRAW' && !state.draw?.hold_time && get(`${voucherPath}/draw`),
  ]);
  const entry = place && state.entry === before ? place.entry : state.entry; // a click's own reply is newer
  const draw = drawn ? drawn.draw : state.draw;
  if (entry && draw) noteCommitment(draw);
  const drawIsSettled =
    state.drawIsSettled || (Boolean(draw?.hold_time) && voucher.state !== 'VOUCHER_STATE_NOT_STARTED' && voucher.reserved_stock === '0');
  change({ orders: withOrders(page.orders), entry, draw, drawIsSettled, buyerIsKnown: true, buyerIsStale: false });
}

/** How long to wait between two looks. Those with nothing to expect, and those far back in a queue, ask seldom. */
function interval() {
  const { orders, entry, voucher } = state;
  const has = (/** @type {OrderStatus} */ status) => orders.some((order) => order.status === status);
  const awaitsOffer = entry?.state === 'WAITLIST_STATE_OFFERED' && !orders.some(({ id }) => id === entry.order_id);
  if (awaitsOffer || has('ORDER_STATUS_UNPAID') || Date.now() < expectOrderUntil) return 1500;
  if (entry?.state === 'WAITLIST_STATE_WAITING' && voucher?.state !== 'VOUCHER_STATE_NOT_STARTED') {
    return Math.min(2000 + 10 * Number(entry.ahead), 60_000);
  }
  return has('ORDER_STATUS_PAID') ? 10_000 : 120_000;
}

/** A turn in the sale concerns everyone at once, so they look over a span that grows with the queue. */
function lookAfterTurns() {
  let last = '';
  observers.push(() => {
    const { voucher, entry, orders, drawIsSettled } = state;
    const turn = `${voucher?.state} ${drawIsSettled || voucher?.reserved_stock === '0'}`;
    if (turn !== last && (entry || orders.length > 0)) {
      setTimeout(() => lookAgain(), Math.random() * Math.min(500 + Number(voucher?.waiting_count ?? 0), 60_000));
    }
    last = turn;
  });
}

export async function followBuyer() {
  await new Promise((resolve) => observers.push(() => state.voucher && resolve(undefined)));
  lookAfterTurns();
  document.addEventListener('visibilitychange', () => lookAgain()); // as on coming back from the checkout
  for (let failures = 0; credential.get(); await untilVisible()) {
    const woken = new Promise((resolve) => {
      lookAgain = () => resolve(undefined);
    });
    try {
      if (state.voucher) await read(state.voucher);
      failures = 0;
      await Promise.race([woken, sleep(jittered(interval()))]);
    } catch (caught) {
      const error = asApiError(caught);
      if (error.reason === 'UNAUTHENTICATED' || error.reason === 'PERMISSION_DENIED') return dropToken();
      change({ buyerIsStale: error.reason !== 'RATE_LIMITED' });
      await sleep(backoff(error, ++failures));
    }
  }
}

/** For a buyer whose entry or order has just changed, and whose next look may be minutes away. */
export const lookNow = () => lookAgain();
