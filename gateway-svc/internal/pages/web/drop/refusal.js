// Why the buyer's last request was refused, for as long as that is still so.
import { words as common } from '../buyer/words.js';
import { serverNow } from '../shared/clock.js';
import { formatCount } from '../shared/format.js';
import { narrowed } from '../shared/variant.js';
import { available, change, state, unitsHeld } from './state.js';
import { words } from './words.js';

/** How long the stream may take to show what a refusal has told, in milliseconds. */
const streamDelay = 2000;

/** @type {Record<string, ((voucher: Voucher, quantity: number) => boolean) | undefined>} */
const holds = {
  SOLD_OUT: (voucher) => voucher.state === 'VOUCHER_STATE_SOLD_OUT',
  SALE_NOT_STARTED: (voucher) => voucher.state === 'VOUCHER_STATE_NOT_STARTED',
  SALE_ENDED: (voucher) => voucher.state === 'VOUCHER_STATE_ENDED',
  SALE_PAUSED: (voucher) => voucher.state === 'VOUCHER_STATE_PAUSED',
  INSUFFICIENT_STOCK: (voucher, quantity) => available(voucher) > 0 && available(voucher) < quantity,
  ALREADY_ORDERED: (voucher, quantity) => unitsHeld() + quantity > voucher.per_user_limit,
  ALREADY_WAITING: () => state.entry?.state === 'WAITLIST_STATE_WAITING',
  WAITLIST_FULL: (voucher) => Number(voucher.waiting_count) >= voucher.waitlist_limit,
};

/** An observer. */
export function dropOutdatedRefusal() {
  const [{ refusal }, voucher] = [state, state.sale.value];
  if (!refusal || !voucher || serverNow() < refusal.asOf + streamDelay) return;
  if (holds[refusal.reason]?.(narrowed(voucher, state.variant), refusal.quantity) === false) change({ refusal: undefined });
}

/** @param {Voucher} voucher @param {number} most the units that the buyer may ask for */
export function refusalText(voucher, most) {
  if (!state.refusal) return '';
  const { reason } = state.refusal;
  const count = reason === 'BAD_QUANTITY' ? most : available(voucher);
  return (words.refusals[reason] ?? common.failed).replace('{count}', formatCount(count));
}
