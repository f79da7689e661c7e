// What a buyer's page knows of the buyer. The page is drawn from this, and from its own state.
import { credential } from '../shared/credential.js';
import { unknown } from '../shared/known.js';

/** @import {Known} from '../shared/known.js' */
/** @typedef {Pick<Order, 'redeem_begin_time' | 'redeem_end_time'>} Validity */

export const buyer = {
  /** @type {Known<Order[]>} Newest first. */
  orders: unknown,
  /** Whether the buyer has older orders than those. */
  hasOlder: false,
  /** @type {Record<Int64, Known<Validity>>} By voucher. An order's own copy may have been widened since. */
  validities: {},
  /** When the page last connected. What it read before then may have changed unseen. */
  connectedAt: 0,
  signInRanOut: false,
};

/** @type {(() => void)[]} */
export const observers = [];

export function notify() {
  for (const observer of observers) observer();
}

/** @param {Partial<typeof buyer>} changes */
export function changeBuyer(changes) {
  Object.assign(buyer, changes);
  notify();
}

/** The buyer goes on as a visitor. The page can no longer follow their orders, so it forgets them. */
export function dropToken() {
  credential.set(null);
  changeBuyer({ signInRanOut: true, orders: unknown });
}

/**
 * Replies can overtake each other, so an order is replaced only by a version as new.
 * @param {Order[]} orders
 * @param {Order[]} news
 */
export function merged(orders, news) {
  const byId = new Map(orders.map((order) => [order.id, order]));
  for (const order of news) if (order.version >= (byId.get(order.id)?.version ?? 0)) byId.set(order.id, order);
  return [...byId.values()].sort((a, b) => Date.parse(b.create_time) - Date.parse(a.create_time));
}

/**
 * Takes in the reply to the buyer's own request. It says nothing of their other orders.
 * @param {Order} order
 */
export const noteOrder = (order) => changeBuyer({ orders: { ...buyer.orders, value: merged(buyer.orders.value ?? [], [order]) } });
