// Amounts are minor units, as strings or BigInts. None passes through a Number.

/**
 * The currencies of ISO 4217 that do not have two decimals. Intl gives those in daily use, which are fewer for the
 * rupiah, the forint and others, and differ between browsers: it would show a price a hundred times too high.
 */
const unusualDecimals = {
  0: 'BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF',
  3: 'BHD IQD JOD KWD LYD OMR TND',
  4: 'CLF UYW',
};

/**
 * Without a currency, an amount is a whole number.
 * @param {string} currency
 */
export const decimalsOf = (currency) =>
  currency ? Number(Object.entries(unusualDecimals).find(([, codes]) => codes.includes(currency))?.[0] ?? 2) : 0;

/**
 * Writes an amount in the currency's own units, as in 19.99.
 * @param {Int64 | bigint} amount
 * @param {string} currency
 */
export function toDecimal(amount, currency) {
  const decimals = decimalsOf(currency);
  const digits = String(amount).padStart(decimals + 1, '0');
  return /** @type {`${number}`} */ (decimals ? `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}` : digits);
}

/**
 * @param {Int64 | bigint} amount
 * @param {string} currency
 */
export function formatMoney(amount, currency) {
  const locale = document.documentElement.lang;
  if (!currency) return BigInt(amount).toLocaleString(locale);
  const decimals = decimalsOf(currency);
  const format = new Intl.NumberFormat(locale, {
    style: 'currency',
    currency,
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
  });
  return format.format(toDecimal(amount, currency));
}

/**
 * What a refund of more of an order's units comes to, as the server works it out.
 * @param {Order} order
 * @param {number} units
 */
export function shareOf({ paid_amount, refunded_amount, quantity, refunded_quantity }, units) {
  const paidFor = (/** @type {number} */ count) => (BigInt(paid_amount) * BigInt(count)) / BigInt(quantity);
  const [share, left] = [paidFor(refunded_quantity + units) - paidFor(refunded_quantity), BigInt(paid_amount) - BigInt(refunded_amount)];
  return share < left ? share : left;
}
