import { withoutPrefix } from './parts.js';

/**
 * Adds up a sale's orders in these statuses, or in all.
 * @param {Pick<SaleStats, 'statuses'>} stats
 * @param {string[]} statuses as in 'PAID'
 */
export function totalOf(stats, ...statuses) {
  const chosen = stats.statuses.filter(({ status }) => statuses.length === 0 || statuses.includes(withoutPrefix(status)));
  const sum = (/** @type {'orders' | 'pay_value'} */ field) => chosen.reduce((total, one) => total + BigInt(one[field]), 0n);
  return { orders: sum('orders'), value: sum('pay_value') };
}

/**
 * @param {Int64 | bigint | number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${BigInt(count).toLocaleString('en')} ${noun}${BigInt(count) === 1n ? '' : 's'}`;
