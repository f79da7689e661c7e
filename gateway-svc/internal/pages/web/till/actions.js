// Takes each scan to its verdict. Scans of different codes do not wait for each other.

import { asApiError, call } from '../shared/api.js';
import { backoff, sleep, untilAnswered } from '../shared/retry.js';
import { allUnfinished, begin, finish, forget, isFinished, unfinishedOf } from './redemptions.js';
import { addScan, give, show, till, update } from './state.js';
import { isInterrupted, isOpen, isRedeemable, kindOfFailure, verdictOfLookup } from './verdict.js';

/** @import {ApiError} from '../shared/api.js' */
/** @import {Unfinished} from './redemptions.js' */
/** @import {Scan} from './state.js' */
/** @import {Verdict} from './verdict.js' */

/** A redemption is repeated for as long as its customer may be waiting. After that, the till asks. */
const repeatFor = 30_000;
/** An unfinished redemption is listed at each opening for this long. Its code is recognised afterwards too. */
const remindFor = 24 * 3600_000;

/** @type {Map<string, Promise<Verdict>>} This tab's redemptions, by code. */
const underWay = new Map();

/** @returns {Promise<GetCallerResponse>} */
const getCaller = () => call('GET', '/caller');

export const mayRedeem = async () => ['till', 'backend', 'admin'].includes((await getCaller()).role);

/** Begins to work with the stored key. What was left unfinished is looked up, and never sent again unasked. */
export async function open() {
  /** @type {NonNullable<typeof till.key>} */
  const key = {};
  update({ key, problem: undefined, shown: undefined });
  for (const { redeem_code, began } of allUnfinished()) {
    if (Date.now() - began < remindFor && !underWay.has(redeem_code)) remindOf(redeem_code);
  }
  try {
    key.shopId = (await untilAnswered(getCaller, () => {})).shop_id;
    update();
  } catch (error) {
    closeIfKeyRefused(key, asApiError(error));
  }
}

/** @param {string} code */
async function remindOf(code) {
  const scan = till.scans.find((scan) => scan.code === code && isInterrupted(scan.verdict.kind)) ?? addScan(code);
  show(scan);
  await check(scan);
  if (scan.verdict.kind !== 'otherShop') return;
  till.scans = till.scans.filter((other) => other !== scan); // it was left by another shop's key
  if (till.shown === scan) show(undefined);
  else update();
}

/**
 * @param {string} code as it was typed; the server reads it
 * @param {boolean} atOnce
 */
export async function enter(code, atOnce) {
  const scan = addScan(code);
  await check(scan);
  if (atOnce && scan.verdict.kind === 'unused') await redeem(scan);
}

/**
 * Puts an earlier scan on the screen. Its button rests on a new answer.
 * @param {Scan} scan
 */
export function reopen(scan) {
  show(scan);
  if (isRedeemable(scan.verdict.kind)) check(scan);
}

/** @param {Scan} scan */
async function check(scan) {
  give(scan, { kind: 'checking' });
  let verdict = await lookUp(scan.code);
  while (verdict.order && underWay.has(verdict.order.redeem_code)) {
    await underWay.get(verdict.order.redeem_code); // an earlier scan of the same code comes first
    verdict = await lookUp(scan.code);
  }
  const unfinished = unfinishedOf(verdict.order?.redeem_code ?? scan.code);
  if (unfinished && verdict.order && !isInterrupted(verdict.kind)) forget(unfinished);
  if (unfinished && (verdict.kind === 'offline' || verdict.kind === 'keyRefused')) verdict = { kind: 'interrupted' };
  give(scan, verdict);
}

/**
 * @param {string} code
 * @returns {Promise<Verdict>}
 */
async function lookUp(code) {
  const { key } = till;
  try {
    return verdictOfLookup(await call('POST', '/lookup', { redeem_code: code }));
  } catch (caught) {
    const error = asApiError(caught);
    closeIfKeyRefused(key, error);
    return { kind: kindOfFailure(error) };
  }
}

/**
 * Changes how many units the next press redeems.
 * @param {Scan} scan
 * @param {number} units
 */
export function choose(scan, units) {
  if (units >= 1 && units <= (scan.verdict.order?.unused_quantity ?? 0)) give(scan, { ...scan.verdict, units });
}

/**
 * The one function that spends a voucher.
 * @param {Scan} scan
 */
export async function redeem(scan) {
  const { code, verdict } = scan;
  if (!isRedeemable(verdict.kind)) return;
  const redemption = unfinishedOf(code) ?? begin(code, verdict.units ?? 0);
  const [order, units] = [verdict.order, redemption.quantity];
  give(scan, { kind: 'redeeming', order, units });
  const outcome = send(redemption, () => give(scan, { kind: 'unconfirmed', order, units }));
  underWay.set(code, outcome);
  give(scan, { order, ...(await outcome) });
  underWay.delete(code);
  checkThoseFinishedElsewhere();
}

/**
 * Repeats one request until it has an answer, its time is up or its sign-in has ended.
 * @param {Unfinished} redemption
 * @param {() => void} onSilence
 * @returns {Promise<Verdict>}
 */
async function send(redemption, onSilence) {
  const { request_id, redeem_code, quantity } = redemption;
  const [key, giveUp] = [till.key, Date.now() + repeatFor];
  for (let failures = 1; key && till.key === key && Date.now() < giveUp; failures++) {
    try {
      return accepted(redemption, await call('POST', '/redeem', { redeem_code, request_id, quantity }));
    } catch (caught) {
      const error = asApiError(caught);
      if (closeIfKeyRefused(key, error)) break;
      if (!error.undecided) return refused(redemption, error);
      onSilence();
      await sleep(backoff(error, failures));
    }
  }
  return { kind: 'interrupted', units: quantity };
}

/**
 * A repeat returns the order as it stands. It may have been refunded since, or been called valid in another tab.
 * @param {Unfinished} redemption
 * @param {RedeemOrderResponse} reply
 * @returns {Verdict}
 */
function accepted(redemption, { order, repeated, quantity: units }) {
  const refunded = order.status === 'ORDER_STATUS_REFUNDED';
  if (refunded || isFinished(redemption.request_id)) {
    forget(redemption);
    return refunded ? verdictOfLookup({ order }) : { kind: 'usedHere', order, units, time: order.use_time };
  }
  finish(redemption);
  return { kind: repeated ? 'validAfterRetry' : 'valid', order, units, time: order.use_time };
}

/**
 * A refusal does not say what became of the order, or when.
 * @param {Unfinished} redemption
 * @param {ApiError} error
 * @returns {Promise<Verdict>}
 */
async function refused(redemption, error) {
  forget(redemption);
  const details = await lookUp(redemption.redeem_code);
  const someWereTaken = (details.order?.unused_quantity ?? 0) < redemption.quantity;
  return details.order && (someWereTaken || !isOpen(details.kind)) ? details : { kind: kindOfFailure(error) };
}

/** A later scan or another tab may finish what a scan in the list still calls interrupted. */
export function checkThoseFinishedElsewhere() {
  for (const scan of till.scans) if (till.key && isInterrupted(scan.verdict.kind) && !unfinishedOf(scan.code)) check(scan);
}

/**
 * @param {typeof till.key} key the one that the request was sent with
 * @param {ApiError} error
 */
function closeIfKeyRefused(key, error) {
  if (kindOfFailure(error) !== 'keyRefused') return false;
  if (key && till.key === key) update({ key: undefined, problem: error.reason === 'UNAUTHENTICATED' ? 'unknownKey' : 'wrongRole' });
  return true;
}
