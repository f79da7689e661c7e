// A voucher's sizes or kinds.

/** @param {Voucher} voucher @param {number | undefined} id */
export const variantOf = (voucher, id) => voucher.variants.find((variant) => variant.id === id);

/**
 * Returns the voucher with one variant's price, stock and state for its own, or as it is if it has no such variant.
 * @param {Voucher} voucher
 * @param {number | undefined} id
 * @returns {Voucher}
 */
export function narrowed(voucher, id) {
  const variant = variantOf(voucher, id);
  if (!variant) return voucher;
  const { pay_value, total_stock, remaining_stock, reserved_stock, waiting_count, served_position, state } = variant;
  return { ...voucher, pay_value, total_stock, remaining_stock, reserved_stock, waiting_count, served_position, state };
}

/**
 * What an order is for.
 * @param {NonNullable<Order['terms']>} terms
 */
export const goodsName = ({ title, variant_name }) => (variant_name ? `${title} · ${variant_name}` : title);
