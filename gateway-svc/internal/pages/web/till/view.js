// Draws a scan's verdict in words, a sign and a colour: large for the one on the screen, and as a line in the list.

import { h } from '../shared/dom.js';
import { formatTime } from '../shared/format.js';
import { formatMoney } from '../shared/money.js';
import { isRedeemable } from './verdict.js';
import { words } from './words.js';

/** @import {Scan} from './state.js' */
/** @import {Kind} from './verdict.js' */

/** @type {Partial<Record<Kind, [tone: string, sign: string]>>} Every other kind is a refusal. */
const looks = {
  checking: ['calm', '…'],
  redeeming: ['calm', '…'],
  unused: ['ask', '?'],
  unconfirmed: ['wait', '!'],
  interrupted: ['wait', '!'],
  interruptedSpent: ['wait', '!'],
  interruptedUnspent: ['wait', '!'],
  usedHere: ['wait', '!'],
  offline: ['wait', '!'],
  keyRefused: ['wait', '!'],
  valid: ['go', '✓'],
  validAfterRetry: ['go', '✓'],
};

/** @param {Kind} kind */
function lookOf(kind) {
  const [tone, sign] = looks[kind] ?? ['stop', '✕'];
  return { tone, sign: h('span.sign', { 'aria-hidden': 'true' }, sign) };
}

/** @param {number} time */
const timeOfDay = (time) => new Date(time).toLocaleTimeString(document.documentElement.lang, { hourCycle: 'h23' });

export const readyView = () => h('div.verdict.calm.ready', {}, h('h2', {}, words.ready), h('p.advice', {}, words.readyAdvice));

/**
 * The count and the button come before all text whose length a shop chooses.
 * @param {Scan} scan
 * @param {() => void} redeem
 */
export function verdictView({ number, code, verdict: { kind, order, time } }, redeem) {
  const [headline, advice] = words.verdicts[kind];
  const { tone, sign } = lookOf(kind);
  const action = kind === 'unused' || kind === 'interruptedUnspent' ? words.redeem : words.finish;
  return h(
    `div.verdict.${tone}`,
    { 'data-key': `${number} ${kind}` },
    h('div.headline', {}, sign, h('h2', {}, headline)),
    h('div.which', {}, order && h('strong.count', {}, words.units(order.quantity)), h('code', {}, code)),
    isRedeemable(kind) && h('button.large.redeem', { onclick: redeem, 'aria-keyshortcuts': 'Control+Enter' }, action),
    advice && h('p.advice', {}, advice.replace('{time}', time ? formatTime(time, { second: '2-digit' }) : '')),
    isRedeemable(kind) && h('p.shortcut', {}, words.shortcut),
    order?.terms && goods(order, order.terms, isRedeemable(kind)),
  );
}

/**
 * @param {Order} order
 * @param {NonNullable<Order['terms']>} terms
 * @param {boolean} deciding
 */
function goods({ quantity, currency }, { title, actual_value, rules }, deciding) {
  const worth = BigInt(actual_value) * BigInt(quantity);
  return h(
    'div.goods',
    {},
    h('p.title', {}, title),
    worth > 0n && h('p', {}, `${words.worth(quantity)} `, h('strong.worth', {}, formatMoney(worth, currency))),
    rules && h('details', { open: deciding }, h('summary', {}, words.rules), h('p.rules', {}, rules)),
  );
}

/**
 * @param {Scan} scan
 * @param {boolean} shown
 * @param {() => void} reopen
 */
export function lineView({ number, code, verdict: { kind, order }, asOf }, shown, reopen) {
  const { tone, sign } = lookOf(kind);
  return h(
    'li',
    { 'data-key': number },
    h(
      `button.line.${tone}`,
      { onclick: reopen, 'aria-current': shown && 'true' },
      sign,
      // "Not used yet" would not stay true of the code, but this stays true of the scan.
      h('strong', {}, kind === 'unused' ? words.onlyChecked : words.verdicts[kind][0]),
      h('code', {}, code),
      h('span.what', {}, order && `${words.units(order.quantity)} · ${order.terms?.title ?? ''}`),
      h('span.when', {}, timeOfDay(asOf)),
    ),
  );
}
