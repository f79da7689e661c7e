// All that the page draws from.

import { serverNow } from '../shared/clock.js';
import { isInterrupted, isPending } from './verdict.js';

/** @import {Verdict} from './verdict.js' */

/**
 * One entry of a code, and the verdict that belongs to it.
 * @typedef {object} Scan
 * @property {number} number from 1, in the order of entry
 * @property {string} code as it was entered, until the server has read it
 * @property {Verdict} verdict
 * @property {number} asOf when the verdict was given, on the server's clock
 */

const recentScans = 30;
/** After this long a verdict leaves the screen, where it could pass for the next customer's. It stays in the list. */
const shownFor = 60_000;

/**
 * @type {{
 *   key: {shopId?: Int64} | undefined,
 *   problem: 'unknownKey' | 'wrongRole' | undefined,
 *   scans: Scan[],
 *   shown: Scan | undefined,
 * }} key is another object after each sign-in, and problem is why there is none. The newest scan comes first.
 */
export const till = { key: undefined, problem: undefined, scans: [], shown: undefined };

const changes = new EventTarget();
let leaving = 0;

/** @param {() => void} draw */
export const onChange = (draw) => changes.addEventListener('change', draw);

/** @param {Partial<typeof till>} news */
export function update(news = {}) {
  Object.assign(till, news);
  changes.dispatchEvent(new Event('change'));
}

/** @param {Scan | undefined} scan */
export function show(scan) {
  clearTimeout(leaving);
  if (scan && !isPending(scan.verdict.kind)) leaving = setTimeout(() => show(undefined), shownFor);
  update({ shown: scan });
}

/**
 * Puts a new scan on the screen and at the head of the list, which drops no scan that still awaits something.
 * @param {string} code
 */
export function addScan(code) {
  /** @type {Scan} */
  const scan = { number: (till.scans[0]?.number ?? 0) + 1, code, verdict: { kind: 'checking' }, asOf: serverNow() };
  till.scans = [scan, ...till.scans].filter(({ verdict: { kind } }, i) => i < recentScans || isPending(kind) || isInterrupted(kind));
  show(scan);
  return scan;
}

/**
 * @param {Scan} scan
 * @param {Verdict} verdict
 */
export function give(scan, verdict) {
  Object.assign(scan, { verdict, code: verdict.order?.redeem_code ?? scan.code, asOf: serverNow() });
  if (scan === till.shown) show(scan);
  else update();
}
