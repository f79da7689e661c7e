// Every sale at a glance.

import { get } from '../shared/api.js';
import { h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { formatMoney } from '../shared/money.js';
import { badge, empty, heading, linkTo, nameOf, pager, shopFilter, table, tabs } from './parts.js';
import { may } from './role.js';
import { when } from './zone.js';

const states = ['ON_SALE', 'NOT_STARTED', 'SOLD_OUT', 'PAUSED', 'ENDED', 'CANCELLED'];

/** @param {Voucher} voucher */
export const soldUnits = (voucher) => BigInt(voucher.total_stock) - BigInt(voucher.remaining_stock);

/** @param {Voucher} voucher */
export const stockBar = (voucher) =>
  h('progress', { 'aria-label': 'Units taken', value: String(soldUnits(voucher)), max: voucher.total_stock });

/** @param {Voucher} voucher */
export const summary = ({ id, shop_id, admission, hidden, waiting_count }) =>
  [
    `Sale ${id}`,
    shop_id !== '0' && `Shop ${shop_id}`,
    admission === 'ADMISSION_DRAW' && 'Draw',
    waiting_count !== '0' && `${formatCount(waiting_count)} waiting`,
    hidden && 'Hidden from buyers',
  ]
    .filter(Boolean)
    .join(' · ');

/**
 * @param {Voucher} voucher
 * @returns {[string, ...Child[]]}
 */
const row = (voucher) => [
  voucher.id,
  h('div', {}, h('a.title', { href: `#/sales/${voucher.id}` }, voucher.title), h('p.hint', {}, summary(voucher))),
  badge(voucher.state),
  formatMoney(voucher.pay_value, voucher.currency),
  h('div.taken', {}, `${formatCount(soldUnits(voucher))} of ${formatCount(voucher.total_stock)}`, stockBar(voucher)),
  when(voucher.begin_time),
  when(voucher.end_time),
];

/**
 * @param {Record<string, string>} filters
 * @returns {import('./view.js').View}
 */
export const salesView = ({ shop = '', state = '', page = '', earlier = '' }) => ({
  every: 1000,
  async load() {
    /** @type {{vouchers: Voucher[], next_page_token: string}} */
    const { vouchers, next_page_token } = await get('/vouchers', {
      state: state && `VOUCHER_STATE_${state}`,
      shop_id: shop,
      page_token: page,
    });
    return [
      heading('Sales', may.changeSales && h('a.button.primary', { href: '#/sales/new' }, 'New sale')),
      !may.shop && (shop || next_page_token || page) && shopFilter('/sales', shop),
      tabs(
        'State',
        'filters',
        ['', ...states].map((one) => ({
          name: nameOf(one) || 'All',
          href: linkTo('/sales', { shop, state: one }),
          current: one === state,
        })),
      ),
      vouchers.length > 0
        ? table(['Sale', 'State', 'Price', 'Taken', 'Opens', 'Ends'], vouchers.map(row))
        : empty(state ? 'No sale is in this state.' : 'There are no sales yet.'),
      pager('/sales', { shop, state, page, earlier }, next_page_token),
    ];
  },
});
