// All that the drop page knows. The page is drawn from this alone.

import { credential } from '../shared/credential.js';

/** @import {Finding} from './draw-check.js' */

export const voucherId = location.pathname.split('/')[2];
export const voucherPath = `/vouchers/${voucherId}`;

export const state = {
  voucher: /** @type {Voucher | undefined} */ (undefined),
  /** Why there is no voucher to show. */
  absence: /** @type {'missing' | 'private' | undefined} */ (undefined),
  saleIsStale: false,

  /** Whether the buyer's orders and place have been read. Until then there is no button. */
  buyerIsKnown: false,
  buyerIsStale: false,
  signInRanOut: false,
  /** Newest first. */
  orders: /** @type {Order[]} */ ([]),
  entry: /** @type {WaitlistEntry | undefined} */ (undefined),
  /** Whether the entry was read after the draw's first offers had all gone out. Before that, winners wait too. */
  drawIsSettled: false,
  draw: /** @type {Draw | undefined} */ (undefined),

  request: /** @type {'sending' | 'retrying' | undefined} */ (undefined),
  refusal: '',
  wantsMore: false,
  /** The check of the draw: how much of it is done, from 0 to 1, and then what it found. */
  check: /** @type {number | Finding | undefined} */ (undefined),
};

/** @type {(() => void)[]} */
export const observers = [];

/** @param {Partial<typeof state>} changes */
export function change(changes = {}) {
  Object.assign(state, changes);
  for (const observer of observers) observer();
}

/** The buyer goes on as a visitor. */
export function dropToken() {
  credential.set(null);
  change({ signInRanOut: true, buyerIsStale: false });
}

/**
 * Replies can overtake each other, so an order is replaced only by a version as new.
 * @param {Order[]} orders
 */
export function withOrders(orders) {
  const byId = new Map(state.orders.map((order) => [order.id, order]));
  for (const order of orders) if (order.version >= (byId.get(order.id)?.version ?? 0)) byId.set(order.id, order);
  return [...byId.values()].sort((a, b) => Date.parse(b.create_time) - Date.parse(a.create_time));
}

/** @param {Voucher} voucher */
export const hasQueue = ({ admission }) => admission === 'ADMISSION_WAITLIST' || admission === 'ADMISSION_DRAW';
