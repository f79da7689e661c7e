// Writes CSV files as seckillctl does: a spreadsheet opens them without running or changing any of it.

import { h } from '../shared/dom.js';
import { withoutPrefix } from './parts.js';

/** A file is built in the tab's memory. */
export const maxRows = 200_000n;

/**
 * Without the apostrophe a spreadsheet would round an id, and run =1+1. One that splits at semicolons would also
 * find a formula after a semicolon, or after a line break.
 * @param {string} value
 */
export const text = (value) =>
  value &&
  `"'${value
    .replace(/\p{Cc}/gu, ' ')
    .replace(/;(?=[\s"]*[-=+@])/g, ";'")
    .replaceAll('"', '""')}"`;
/** @param {string} value */
export const name = (value) => withoutPrefix(value).replace('UNSPECIFIED', '');
/** @param {string} value */
export const utc = (value) => value.replace(/\.\d+/, '');

/** @param {string} name @param {string[]} lines */
export function downloadCSV(name, lines) {
  const href = URL.createObjectURL(new Blob(['\ufeff', lines.join('\r\n'), '\r\n'], { type: 'text/csv' }));
  h('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
