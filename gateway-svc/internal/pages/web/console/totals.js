import { withoutPrefix } from './parts.js';

/**
 * Adds up a sale's orders in these statuses, or in all.
 * @param {Pick<SaleStats, 'statuses'>} stats
 * @param {string[]} statuses as in 'PAID'
 */
export function totalOf(stats, ...statuses) {
  const chosen = stats.statuses.filter(({ status }) => statuses.length === 0 || statuses.includes(withoutPrefix(status)));
  const sum = (/** @type {'orders' | 'pay_value' | 'refunded_amount' | 'refundable_amount'} */ field) =>
    chosen.reduce((total, one) => total + BigInt(one[field] ?? 0), 0n);
  return { orders: sum('orders'), value: sum('pay_value'), refunded: sum('refunded_amount'), refundable: sum('refundable_amount') };
}

/**
 * @param {Int64 | bigint | number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${BigInt(count).toLocaleString('en')} ${noun}${BigInt(count) === 1n ? '' : 's'}`;
