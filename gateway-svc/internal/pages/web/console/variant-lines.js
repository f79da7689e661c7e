// A sale's variants as lines of text, which can be typed or pasted from a spreadsheet: name | units | price | reference.

import { toDecimal } from '../shared/money.js';
import { InputError, parseAmount, parseCount } from './input.js';

const [maxVariants, maxStock] = [200, 1_000_000_000];

/** A backslash keeps a bar in a name. */
const cellsOf = (/** @type {string} */ line) => line.split(/(?<!\\)[|｜]|\t/).map((cell) => cell.replace(/\\([|｜])/g, '$1').trim());
const escaped = (/** @type {string} */ text) => text.replace(/[|｜]/g, '\\$&').replace(/\s/g, ' ');

/**
 * One that exists has its number in place of its units, which only Restock changes. So it can be renamed.
 * @param {Voucher} voucher
 */
export const writeVariants = ({ variants, pay_value, currency }) =>
  variants
    .map((one) => [
      escaped(one.name),
      `#${one.id}`,
      one.pay_value === pay_value ? '' : toDecimal(one.pay_value, currency),
      escaped(one.external_ref),
    ])
    .map((cells) => cells.join(' | ').replace(/( \| )+$/, ''))
    .join('\n');

/**
 * @param {string} typed
 * @param {string} currency
 * @param {Int64} price the sale's own
 * @returns {Partial<Variant>[]}
 */
export function readVariants(typed, currency, price) {
  const lines = typed.split(/\r?\n/).filter((line) => line.trim());
  if (lines.length > maxVariants) throw new InputError(`has ${lines.length} lines; the limit is ${maxVariants}`);
  return lines.map((line) => {
    const [name, units = '', amount = '', external_ref = '', ...surplus] = cellsOf(line);
    try {
      if (!units || surplus.some(Boolean)) throw new InputError('must be like “EU 42 | 50”, with a price and a reference if you wish');
      const known = /^#(\d+)$/.exec(units);
      const pay_value = amount ? parseAmount(amount, currency) : price;
      if (pay_value === '0' && price !== '0') throw new InputError('is free, which needs the sale’s own price to be 0');
      return { name, external_ref, pay_value, ...(known ? { id: Number(known[1]) } : { total_stock: parseCount(units, 0, maxStock) }) };
    } catch (error) {
      throw error instanceof InputError ? new InputError(`has “${line.trim()}”, which ${error.message}`) : error;
    }
  });
}
