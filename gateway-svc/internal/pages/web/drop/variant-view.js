// The picker of a voucher's sizes or kinds, each with its live state.

import { h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { current } from '../shared/known.js';
import { formatMoney } from '../shared/money.js';
import { narrowed } from '../shared/variant.js';
import { available, change, isBeforeDraw, state } from './state.js';
import { words } from './words.js';

/** @param {Voucher} one as it is for one variant */
function stateOf(one) {
  if (isBeforeDraw(one)) return words.chances(formatCount(one.waiting_count), formatCount(one.remaining_stock));
  if (one.state === 'VOUCHER_STATE_SOLD_OUT') return words.states[one.state];
  return words.fewLeft(formatCount(available(one)));
}

/** @param {Voucher} voucher */
export const pricesDiffer = ({ variants }) => variants.some(({ pay_value }) => pay_value !== variants[0].pay_value);

/** @param {Voucher} voucher */
export function pickerView(voucher) {
  const showsPrices = pricesDiffer(voucher);
  const choices = voucher.variants.map(({ id, name, pay_value }) => {
    const [one, onchange] = [narrowed(voucher, id), () => change({ variant: id, refusal: undefined })];
    return h(
      one.state === 'VOUCHER_STATE_SOLD_OUT' ? 'label.gone' : 'label',
      { 'data-key': id },
      h('input', { type: 'radio', name: 'variant', checked: id === state.variant, disabled: Boolean(state.request), onchange }),
      h('b', {}, name),
      showsPrices && h('span', {}, formatMoney(pay_value, voucher.currency)),
      h('span', {}, current(state.sale) && stateOf(one)),
    );
  });
  return choices.length > 0 && h('fieldset.variants', {}, h('legend', {}, words.choose), ...choices);
}
