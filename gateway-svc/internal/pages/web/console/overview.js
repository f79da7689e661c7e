// How a sale is going.

import { facts, h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { formatMoney } from '../shared/money.js';
import { chart } from './chart.js';
import { formatDuration } from './input.js';
import { badge, linkTo, nameOf, panel, table } from './parts.js';
import { soldUnits, stockBar } from './sales.js';
import { counted, totalOf } from './totals.js';
import { when } from './zone.js';

/** @param {string} name @param {string} value @param {Child[]} below */
export const figure = (name, value, ...below) => h('div.card', {}, h('dt', {}, name), h('dd.value', {}, value), h('dd.hint', {}, ...below));

/** @param {Voucher} voucher */
const hasQueue = ({ admission }) => admission === 'ADMISSION_WAITLIST' || admission === 'ADMISSION_DRAW';

/** @param {SaleStats} stats */
function refusals(stats) {
  const counts = Object.entries(stats.refusals).sort(([, a], [, b]) => Number(BigInt(b) - BigInt(a)));
  if (counts.length === 0) return h('p.empty', {}, 'Nobody has been refused.');
  return h(
    'ul.refusals',
    {},
    ...counts.map(([reason, count]) =>
      h(
        'li',
        {},
        h('span', {}, nameOf(reason)),
        ' ',
        h('b', {}, formatCount(count)),
        h('progress', { 'aria-hidden': 'true', value: count, max: counts[0][1] }),
      ),
    ),
  );
}

/** @param {Voucher} voucher @param {SaleStats | undefined} stats */
const terms = (voucher, stats) =>
  facts([
    ['Price', formatMoney(voucher.pay_value, voucher.currency)],
    ['Worth', formatMoney(voucher.actual_value, voucher.currency)],
    ['Opens', when(voucher.begin_time)],
    ['Ends', when(voucher.end_time)],
    ['Admission', nameOf(voucher.admission)],
    ['Time to pay', voucher.payment_not_needed ? 'No payment' : formatDuration(voucher.payment_window)],
    [
      'Time to take an offer',
      hasQueue(voucher) && !voucher.payment_not_needed && formatDuration(voucher.offer_window ?? voucher.payment_window),
    ],
    ['No order expires before', when(stats?.extended_until)],
    ['For each buyer', counted(voucher.per_user_limit, 'unit')],
    ['In one order', counted(voucher.max_quantity, 'unit')],
    ['Valid from', when(voucher.redeem_begin_time)],
    ['Valid until', when(voucher.redeem_end_time)],
    ['Unused units', voucher.refund_on_lapse && 'Refunded when it lapses'],
    ['Reference', voucher.external_ref],
  ]);

/** @param {Voucher} voucher @param {SaleStats} stats */
function orderFigures(voucher, stats) {
  /** @param {string} name @param {string[]} statuses @param {string} more */
  const orders = (name, statuses, more = '') => {
    const total = totalOf(stats, ...statuses);
    return figure(name, formatCount(total.orders), formatMoney(total.value, voucher.currency), more);
  };
  const also = (/** @type {string} */ status, /** @type {string} */ word) => {
    const count = totalOf(stats, status).orders;
    return count > 0n ? ` · ${formatCount(count)} ${word}` : '';
  };
  return [
    orders('Paid orders', ['PAID', 'REDEEMED', 'REFUNDING'], also('REDEEMED', 'redeemed')),
    orders('Unpaid orders', ['UNPAID'], also('CANCELLED', 'cancelled or expired')),
    figure(
      'Refunded orders',
      formatCount(totalOf(stats, 'REFUNDED').orders),
      `${formatMoney(totalOf(stats).refunded, voucher.currency)} in all refunds`,
      also('REFUNDING', 'requested'),
    ),
  ];
}

/** @param {Voucher} voucher @param {SaleStats | undefined} stats */
const variantTable = (voucher, stats) =>
  table(
    ['Variant', 'State', 'Price', 'Units left', 'Paid orders', 'Unpaid orders', ...(hasQueue(voucher) ? ['Waiting'] : [])],
    voucher.variants.map((variant) => {
      const { statuses = [] } = stats?.variants.find(({ variant_id }) => variant_id === variant.id) ?? {};
      const orders = (/** @type {string[]} */ ...names) => stats && formatCount(totalOf({ statuses }, ...names).orders);
      return [
        String(variant.id),
        h('a.plain', { href: linkTo(`/sales/${voucher.id}/orders`, { variant: String(variant.id) }) }, variant.name),
        badge(variant.state),
        formatMoney(variant.pay_value, voucher.currency),
        `${formatCount(variant.remaining_stock)} of ${formatCount(variant.total_stock)}`,
        orders('PAID', 'REDEEMED', 'REFUNDING'),
        orders('UNPAID'),
        ...(hasQueue(voucher) ? [formatCount(variant.waiting_count)] : []),
      ];
    }),
  );

/** @param {Voucher} voucher @param {SaleStats | undefined} stats */
export const overviewTab = (voucher, stats) => [
  stats?.complete === false && h('p.note', {}, 'This sale’s older orders are still being counted.'),
  h(
    'dl.figures',
    {},
    figure(
      'Units left',
      formatCount(voucher.remaining_stock),
      `${formatCount(soldUnits(voucher))} of ${formatCount(voucher.total_stock)} taken`,
      stockBar(voucher),
    ),
    ...(stats ? orderFigures(voucher, stats) : []),
    hasQueue(voucher) && figure('Waiting', formatCount(voucher.waiting_count), stats && `${counted(stats.offers, 'offer')} made`),
  ),
  voucher.variants.length > 0 && variantTable(voucher, stats),
  stats && h('div.columns', {}, panel('Orders over time', chart(stats)), panel('Refusals', refusals(stats))),
  h('div.terms', {}, panel('Terms', terms(voucher, stats), voucher.rules && h('p.rules', {}, voucher.rules))),
];
