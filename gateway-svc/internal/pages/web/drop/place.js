// Follows the buyer's place. It is read when something can have changed it, and otherwise follows from the sale's progress.
import { buyer } from '../buyer/state.js';
import { get, ignoring } from '../shared/api.js';
import { hasPassed } from '../shared/clock.js';
import { credential } from '../shared/credential.js';
import { untilAnswered } from '../shared/retry.js';
import { narrowed } from '../shared/variant.js';
import { noteCommitment } from './draw-check.js';
import { change, hasQueue, isOver, orders, state, voucherPath } from './state.js';

/** @typedef {keyof typeof import('./words.js').words.places} Place */

/** @param {WaitlistEntry} entry */
const hasOrder = ({ ticket, variant_id }) => orders().some((order) => order.offer?.ticket === ticket && order.variant_id === variant_id);

/** @param {WaitlistEntry} entry */
const wasWaiting = (entry) => entry.state === 'WAITLIST_STATE_WAITING' || entry.state === 'WAITLIST_STATE_CLOSED';

/** @param {WaitlistEntry} entry @param {Voucher} voucher */
const isServed = (entry, voucher) => entry.position !== '0' && ahead(entry, voucher) < 0n;

/** @param {WaitlistEntry} entry @param {Voucher} voucher */
export const ahead = ({ position, variant_id }, voucher) => BigInt(position) - BigInt(narrowed(voucher, variant_id).served_position) - 1n;

/**
 * Returns nothing if the buyer has no place, or an order has taken it.
 * @param {Voucher} voucher
 * @returns {Place | undefined}
 */
export function placeIn(voucher) {
  const { entry } = state;
  if (!entry || !credential.get() || hasOrder(entry)) return undefined;
  if (entry.state === 'WAITLIST_STATE_OFFERED') return 'offered';
  if (entry.state === 'WAITLIST_STATE_AT_LIMIT') return 'atLimit';
  if (entry.state === 'WAITLIST_STATE_REVOKED') return 'revoked';
  if (!wasWaiting(entry)) return undefined;
  if (isServed(entry, voucher)) return 'served';
  if (isOver(voucher)) return voucher.state === 'VOUCHER_STATE_CANCELLED' ? 'cancelled' : 'ended';
  if (entry.position === '0' && !voucher.draw_held)
    return (voucher.draw_source || voucher.draw_beacon) && hasPassed(voucher.begin_time) ? 'awaitingValue' : 'entered';
  if (entry.rank === '0' && entry.position !== '0') return 'waiting';
  if (voucher.paused) return 'paused';
  return entry.position !== '0' && narrowed(voucher, entry.variant_id).reserved_stock === '0' ? 'lost' : 'offering';
}

/** @param {Place | undefined} place */
export const isWaiting = (place) => ['entered', 'awaitingValue', 'offering', 'paused', 'lost', 'waiting'].includes(place ?? '');

async function read() {
  const [before, isDraw] = [state.entry, state.sale.value?.admission === 'ADMISSION_DRAW'];
  /** @type {[undefined | GetWaitlistEntryResponse, false | undefined | GetDrawResponse]} */
  const [place, drawn] = await Promise.all([
    get(`${voucherPath}/waitlist/entry`).catch(ignoring('NOT_FOUND')),
    isDraw && !state.draw?.hold_time && get(`${voucherPath}/draw`).catch(ignoring('NOT_FOUND')),
  ]);
  const entry = state.entry === before ? place?.entry : state.entry; // a click's own reply is newer
  const draw = drawn ? drawn.draw : state.draw;
  if (entry && draw) noteCommitment(draw);
  change({ entry, draw, queueIsKnown: true });
}

let [timer, due] = [0, Number.POSITIVE_INFINITY];

/** @param {number} span in milliseconds; a crowd that has the same reason to read spreads over it */
export function readPlaceWithin(span) {
  const wait = Math.random() * span;
  if (performance.now() + wait >= due) return;
  clearTimeout(timer);
  due = performance.now() + wait;
  timer = setTimeout(() => {
    due = Number.POSITIVE_INFINITY;
    untilAnswered(read, () => {}).catch(() => {}); // a refusal is of the sign-in, which the stream finds too
  }, wait);
}

let last = { connectedAt: 0, served: false, offers: 0, held: false, waiting: 0, turns: 0 };

/** An observer. */
export function followPlace() {
  const [voucher, { entry }] = [state.sale.value, state];
  if (!voucher || !hasQueue(voucher) || !credential.get() || !buyer.connectedAt) return;
  const own = narrowed(voucher, entry?.variant_id);
  /** @param {Order} order */
  const isNewOffer = ({ offer, variant_id }) => offer && (variant_id !== entry?.variant_id || BigInt(offer.ticket) > BigInt(entry.ticket));
  const now = {
    connectedAt: buyer.connectedAt,
    served: placeIn(voucher) === 'served',
    offers: orders().filter(isNewOffer).length,
    held: voucher.draw_held,
    waiting: Number(own.waiting_count),
    turns: Number(own.served_position),
  };
  const someoneLeft = last.waiting - now.waiting > now.turns - last.turns;
  if (now.connectedAt !== last.connectedAt || (now.served && !last.served) || now.offers > last.offers) readPlaceWithin(0);
  else if (now.held !== last.held) readPlaceWithin(Math.min(Number(voucher.waiting_count), 60_000));
  else if (someoneLeft && isWaiting(placeIn(voucher))) readPlaceWithin(50 * now.waiting); // it may be this buyer, elsewhere
  last = now;
}
