// The fields of a sale's form: how each is shown, and how it is read.

import { toDecimal } from '../shared/money.js';
import { formatDuration, InputError, parseAmount, parseCount, parseCurrency, parseDuration } from './input.js';
import { readVariants, writeVariants } from './variant-lines.js';
import { fromWallTime, toWallTime } from './zone.js';

/** @typedef {{currency: string, zone: string, price?: string}} Notation price is the sale's, as it is typed */
/**
 * @typedef {object} Kind
 * @property {import('../shared/dom.js').Attributes} input
 * @property {(value: string, notation: Notation, voucher: Voucher) => string} write
 * @property {(typed: string, notation: Notation) => string | boolean | null | Partial<Variant>[]} read null for a field that is left empty
 */
/** @typedef {{name: keyof Voucher, label: string, kind: Kind, hint?: string, required?: boolean, wide?: boolean, choices?: [string, string][]}} Field */

/** @type {(maxlength: number) => Kind} */
const text = (maxlength) => ({ input: { maxlength }, write: String, read: (typed) => typed.trim() });

/** @type {(least: number, most?: number) => Kind} */
const count = (least, most) => ({
  input: { inputmode: 'numeric' },
  write: (value) => (value === '0' && least > 0 ? '' : value),
  read: (typed) => (typed.trim() ? parseCount(typed, least, most) : '0'),
});

/** @type {Kind} */
const money = {
  input: { inputmode: 'decimal' },
  write: (value, { currency }) => toDecimal(value, currency),
  read(typed, { currency }) {
    const amount = typed.trim() ? parseAmount(typed, currency) : '0';
    if (amount !== '0' && !currency) throw new InputError('needs a currency');
    return amount;
  },
};

/** @type {Kind} */
export const time = {
  input: { type: 'datetime-local' },
  write: (value, { zone }) => toWallTime(Date.parse(value), zone),
  read: (typed, { zone }) => (typed ? fromWallTime(typed, zone) : null),
};

/** @type {Kind} */
const duration = { input: {}, write: formatDuration, read: (typed) => (typed.trim() ? parseDuration(typed) : null) };
/** @type {Kind} */
const flag = { input: { type: 'checkbox' }, write: (value) => (value === 'true' ? 'on' : ''), read: Boolean };
/** @type {Kind} */
const currency = { input: { maxlength: 8, autocapitalize: 'characters' }, write: String, read: parseCurrency };

/** @type {Kind} */
const variants = {
  input: { maxlength: 200_000 },
  write: (_value, _notation, voucher) => writeVariants(voucher),
  read: (typed, notation) => readVariants(typed, notation.currency, String(money.read(notation.price ?? '', notation))),
};

/** @type {Kind} */
const yesOrNo = { input: {}, write: String, read: (typed) => (typed ? typed === 'true' : null) };

/** @type {Record<string, Field[]>} */
export const sections = {
  'The offer': [
    { name: 'title', label: 'Title', kind: text(255), required: true, wide: true },
    { name: 'subtitle', label: 'Subtitle', kind: text(255), wide: true },
    { name: 'rules', label: 'Conditions of use', kind: text(4096), wide: true },
    {
      name: 'shop_id',
      label: 'Shop',
      kind: count(0),
      required: true,
      hint: 'The number of the shop whose till redeems it. With 0, no till’s key can.',
    },
    { name: 'external_ref', label: 'Your reference', kind: text(255) },
  ],
  'Price and stock': [
    { name: 'currency', label: 'Currency', kind: currency, hint: 'Such as USD, EUR or CNY.' },
    { name: 'pay_value', label: 'Price', kind: money, required: true, hint: 'For one unit, such as 19.99.' },
    { name: 'actual_value', label: 'Worth at the till', kind: money },
    { name: 'total_stock', label: 'Units', kind: count(0, 1_000_000_000), hint: 'Leave it empty if there are variants.' },
    {
      name: 'variants',
      label: 'Sizes or kinds',
      kind: variants,
      wide: true,
      hint: 'Optional. One on each line, as “EU 42 | 50”: its name and units, then its own price and your reference if it has them. A saved one shows its #number.',
    },
    { name: 'max_quantity', label: 'Most in one order', kind: count(1, 10_000), hint: '1 if empty.' },
    { name: 'per_user_limit', label: 'Most for each buyer', kind: count(1, 10_000), hint: 'As for one order, if empty.' },
    { name: 'payment_window', label: 'Time to pay', kind: duration, hint: 'Such as 90s or 2h; 15m if empty.' },
    { name: 'payment_not_needed', label: 'Give the code at once, with no payment', kind: flag, wide: true },
  ],
  When: [
    { name: 'begin_time', label: 'Opens', kind: time, hint: 'Now, if empty. A draw needs a time: its entries close then.' },
    { name: 'end_time', label: 'Ends', kind: time, required: true },
    { name: 'redeem_begin_time', label: 'Valid from', kind: time, hint: 'At the till. At once, if empty.' },
    { name: 'redeem_end_time', label: 'Valid until', kind: time, hint: 'For ever, if empty.' },
    { name: 'refund_on_lapse', label: 'Refund the units that are still unused when it lapses', kind: flag, wide: true },
  ],
  'Who gets a unit': [
    {
      name: 'admission',
      label: 'Admission',
      kind: text(40),
      choices: [
        ['ADMISSION_FIRST_COME', 'First come'],
        ['ADMISSION_WAITLIST', 'First come, then a waiting list'],
        ['ADMISSION_DRAW', 'A draw'],
      ],
    },
    { name: 'offer_window', label: 'Time to take an offer', kind: duration, hint: 'The time to pay, if empty.' },
    { name: 'waitlist_limit', label: 'Most who may wait', kind: count(1, 5_000_000) },
    {
      name: 'draw_source',
      label: 'Source of a draw’s public value',
      kind: text(255),
      wide: true,
      hint: 'Optional. The draw then waits until you give that value.',
    },
    {
      name: 'draw_beacon',
      label: 'Take a draw’s public value from drand',
      kind: yesOrNo,
      hint: 'Then nobody, not even you, can foresee the draw.',
      choices: [
        ['', 'If this installation reaches drand'],
        ['true', 'Yes'],
        ['false', 'No'],
      ],
    },
    { name: 'hidden', label: 'Hide this sale from buyers', kind: flag, wide: true },
  ],
};
