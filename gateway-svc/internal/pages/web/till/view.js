// Draws a scan's verdict in words, a sign and a colour: large for the one on the screen, and as a line in the list.

import { h } from '../shared/dom.js';
import { formatTime } from '../shared/format.js';
import { formatMoney } from '../shared/money.js';
import { goodsName } from '../shared/variant.js';
import { isOpen, isRedeemable } from './verdict.js';
import { words } from './words.js';

/** @import {Scan} from './state.js' */
/** @import {Kind} from './verdict.js' */

/** @type {Partial<Record<Kind, [tone: string, sign: string]>>} Every other kind is a refusal. */
const looks = {
  checking: ['calm', '…'],
  redeeming: ['calm', '…'],
  unused: ['ask', '?'],
  partlyUsed: ['ask', '?'],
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
 * @param {(units: number) => void} choose
 */
export function verdictView({ number, code, verdict: { kind, order, time, units = order?.quantity ?? 0 } }, redeem, choose) {
  const [headline, advice] = words.verdicts[kind];
  const { tone, sign } = lookOf(kind);
  const action = isOpen(kind) || kind === 'interruptedUnspent' ? words.redeem : words.finish;
  return h(
    `div.verdict.${tone}`,
    { 'data-key': `${number} ${kind}` },
    h('div.headline', {}, sign, h('h2', {}, headline)),
    h('div.which', {}, order && h('strong.count', {}, words.units(units)), h('code', {}, code)),
    order && order.quantity > 1 && h('p.advice', {}, words.left(order.unused_quantity, order.quantity)),
    isRedeemable(kind) && h('button.large.redeem', { onclick: redeem, 'aria-keyshortcuts': 'Control+Enter' }, action),
    order && isOpen(kind) && order.unused_quantity > 1 && chooser(units, order.unused_quantity, choose),
    advice && h('p.advice', {}, advice.replace('{time}', time ? formatTime(time, { second: '2-digit' }) : '')),
    isRedeemable(kind) && h('p.shortcut', {}, words.shortcut),
    order?.terms && goods(units, order.currency, order.terms, isRedeemable(kind)),
  );
}

/**
 * Buttons, since a scanner would type into a field.
 * @param {number} units
 * @param {number} most
 * @param {(units: number) => void} choose
 */
function chooser(units, most, choose) {
  /** @param {string} label @param {number} next */
  const step = (label, next) =>
    h('button', { onclick: () => choose(next), 'aria-disabled': (next === units || next < 1 || next > most) && 'true' }, label);
  return h('div.buttons', {}, step(words.fewer, units - 1), step(words.more, units + 1), most > 2 && step(words.justOne, 1));
}

/**
 * @param {number} quantity
 * @param {string} currency
 * @param {NonNullable<Order['terms']>} terms
 * @param {boolean} deciding
 */
function goods(quantity, currency, { title, variant_name, actual_value, rules }, deciding) {
  const worth = BigInt(actual_value) * BigInt(quantity);
  return h(
    'div.goods',
    {},
    h('p.title', {}, title, variant_name && ' · ', variant_name && h('strong', {}, variant_name)),
    worth > 0n && h('p', {}, `${words.worth(quantity)} `, h('strong.worth', {}, formatMoney(worth, currency))),
    rules && h('details', { open: deciding }, h('summary', {}, words.rules), h('p.rules', {}, rules)),
  );
}

/**
 * @param {Scan} scan
 * @param {boolean} shown
 * @param {() => void} reopen
 */
export function lineView({ number, code, verdict: { kind, order, units }, asOf }, shown, reopen) {
  const { tone, sign } = lookOf(kind);
  return h(
    'li',
    { 'data-key': number },
    h(
      `button.line.${tone}`,
      { onclick: reopen, 'aria-current': shown && 'true' },
      sign,
      // "Not used yet" would not stay true of the code, but this stays true of the scan.
      h('strong', {}, isOpen(kind) ? words.onlyChecked : words.verdicts[kind][0]),
      h('code', {}, code),
      h('span.what', {}, order && `${words.units(units ?? order.quantity)} · ${order.terms ? goodsName(order.terms) : ''}`),
      h('span.when', {}, timeOfDay(asOf)),
    ),
  );
}
