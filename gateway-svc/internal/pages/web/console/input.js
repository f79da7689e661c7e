// Reads amounts and counts as people type them. What could mean two things is refused, never guessed.

import { decimalsOf } from '../shared/money.js';

const maxInt64 = 2n ** 63n - 1n;

/** A fault in one field of a form. */
export class InputError extends Error {
  /** @param {string} message @param {string} field */
  constructor(message, field = '') {
    super(message);
    this.field = field;
  }
}

/** @param {string} typed */
const tidy = (typed) =>
  typed
    .replace(/[！-～￠-￦\p{Zs}]/gu, (character) => character.normalize('NFKC')) // not the rest: 5² is not 52
    .replace(/\p{Cf}/gu, '')
    .replace(/[−–]/g, '-')
    .replace(/。/g, '.')
    .trim();

/**
 * Returns the digits of a whole number that has no grouping, or the same mark between all its groups.
 * @param {string} text
 */
const ungrouped = (text) => (/^(\d+|[1-9]\d{0,2}([.,'’ ])(\d{2,3}\2)*\d{3})$/.test(text) ? text.replace(/\D/g, '') : undefined);

/** @param {string} currency */
function signsOf(currency) {
  const written = /** @type {const} */ (['symbol', 'narrowSymbol']).map((currencyDisplay) =>
    new Intl.NumberFormat('en', { style: 'currency', currency, currencyDisplay }).formatToParts(0).find(({ type }) => type === 'currency'),
  );
  return [currency, { CNY: '元', JPY: '円' }[currency], ...written.map((part) => part?.value.toUpperCase())];
}

/**
 * Returns minor units.
 * @param {string} typed in the currency's own units, as in 19.99, 19,99 or €1.299,00
 * @param {string} currency
 * @returns {Int64}
 */
export function parseAmount(typed, currency) {
  const [, before, number, after] = /^([\p{L}\p{Sc}]*) ?(.*?) ?([\p{L}\p{Sc}]*)$/su.exec(tidy(typed)) ?? [];
  const [sign, decimals] = [(before + after).toUpperCase(), decimalsOf(currency)];
  if (number.startsWith('-')) throw new InputError('cannot be negative');
  if (!/\d/.test(number)) throw new InputError('must be an amount, such as 19.99');
  if (sign && !(currency && signsOf(currency).includes(sign)))
    throw new InputError(`has “${before + after}”, which is not this sale’s currency`);

  const [, beforeMark = '', mark = '', afterMark = ''] = /^(.*)([.,])(\d*)$/.exec(number) ?? [];
  const looksGrouped = ungrouped(number) !== undefined;
  const marksDecimals = mark && !(looksGrouped && (decimals === 0 || beforeMark.includes(mark)));
  if (marksDecimals && looksGrouped && !(decimals >= 3 && mark === '.')) {
    throw new InputError(
      `could be read in two ways: write ${beforeMark}${afterMark} for thousands, or a point and at most ${decimals} decimals`,
    );
  }
  const whole = marksDecimals ? !beforeMark.includes(mark) && ungrouped(beforeMark || '0') : ungrouped(number);
  const fraction = marksDecimals ? afterMark.replace(/0+$/, '') : '';
  if (!whole) throw new InputError('must be an amount, such as 19.99');
  if (fraction.length > decimals)
    throw new InputError(currency ? `has too many decimals: ${currency} has ${decimals}` : 'needs a currency');
  const amount = BigInt(whole + fraction.padEnd(decimals, '0'));
  if (amount > maxInt64) throw new InputError('is too large');
  return String(amount);
}

/**
 * @param {string} typed as in 1000, 1,000 or -5
 * @param {number} least
 * @param {number | bigint} most
 * @returns {Int64}
 */
export function parseCount(typed, least, most = maxInt64) {
  const text = tidy(typed);
  const digits = ungrouped(text.replace(/^[+-] ?/, ''));
  const count = digits && BigInt(text.startsWith('-') ? `-${digits}` : digits);
  if (typeof count !== 'bigint' || count < least || count > most) {
    throw new InputError(`must be a whole number from ${least.toLocaleString('en')} to ${most.toLocaleString('en')}`);
  }
  return String(count);
}

/** Codes of ISO 4217 that are missing from some browsers' own lists. */
const recentCurrencies = ['CLF', 'SLE', 'UYW', 'VED', 'XAD', 'XCG', 'ZWG'];

/** @param {string} typed */
export function parseCurrency(typed) {
  const code = tidy(typed).toUpperCase();
  if (code && ![...Intl.supportedValuesOf('currency'), ...recentCurrencies].includes(code))
    throw new InputError('must be a code of ISO 4217, such as USD, EUR or CNY');
  return code;
}

const secondsIn = { d: 86400, h: 3600, m: 60, s: 1 };
const durationPart = /(\d+(?:[.,]\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?/g;

/**
 * @param {string} typed as in 15m, 1h 30m or 2 days
 * @returns {Duration}
 */
export function parseDuration(typed) {
  const text = tidy(typed).toLowerCase();
  let seconds = 0;
  for (const [, count, unit] of text.matchAll(durationPart)) {
    seconds += Number(count.replace(',', '.')) * secondsIn[/** @type {keyof typeof secondsIn} */ (unit[0])];
  }
  if (!text || text.replace(durationPart, '')) throw new InputError('must be a length of time with its unit, such as 15m, 2h or 1d');
  if (seconds < 1 || seconds > 365 * secondsIn.d) throw new InputError('must be from 1 second to 365 days');
  return `${Math.round(seconds)}s`;
}

/**
 * Writes a duration as parseDuration reads it.
 * @param {Duration} duration
 */
export function formatDuration(duration) {
  let left = Math.ceil(Number.parseFloat(duration));
  const parts = Object.entries(secondsIn).map(([unit, seconds]) => {
    const count = Math.floor(left / seconds);
    left %= seconds;
    return count ? `${count}${unit}` : '';
  });
  return parts.filter(Boolean).join(' ') || '0s';
}

/**
 * Puts a field's label before the fault that read finds.
 * @template T
 * @param {string} field
 * @param {string} label
 * @param {() => T} read
 */
export function inField(field, label, read) {
  try {
    return read();
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${label} ${error.message}.`, field) : error;
  }
}
