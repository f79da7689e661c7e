// Lists of orders: all, a user's and a sale's.

import { call, get } from '../shared/api.js';
import { h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { formatMoney } from '../shared/money.js';
import { goodsName } from '../shared/variant.js';
import { longPatience } from './audit.js';
import { button, empty, heading, linkTo, nameOf, orderBadge, orderLink, pager, table, tabs, userLink } from './parts.js';
import { may } from './role.js';
import { totalOf } from './totals.js';
import { confirmThen } from './view.js';
import { exactlyWhen } from './zone.js';

/** @import {View} from './view.js' */

const statuses = ['UNPAID', 'PAID', 'REDEEMED', 'REFUNDING', 'REFUNDED', 'CANCELLED'];

/** @param {Order} order */
export const saleLink = ({ voucher_id, terms }) =>
  h('a.plain', { href: `#/sales/${voucher_id}` }, terms ? goodsName(terms) : `Sale ${voucher_id}`);

/** @param {Order[]} orders */
export const orderTable = (orders) =>
  table(
    ['Order', 'Status', 'User', 'Sale', 'Units', 'Total', 'Placed'],
    orders.map((order) => [
      order.id,
      orderLink(order.id),
      orderBadge(order),
      userLink(order.user_id),
      saleLink(order),
      formatCount(order.quantity),
      formatMoney(order.pay_value, order.currency),
      exactlyWhen(order.create_time),
    ]),
  );

/**
 * @param {string} path
 * @param {Record<string, string>} filters those in the address
 * @param {Record<string, string>} scope whose orders, as the API says it
 * @param {Pick<SaleStats, 'statuses'>} [stats] for the counts
 */
export async function orderList(path, filters, scope, stats) {
  const { status = '', page = '' } = filters;
  /** @type {OrderPage} */
  const { orders, next_page_token } = await get('/orders', {
    ...scope,
    all_users: scope.user_id ? '' : 'true',
    status: status && `ORDER_STATUS_${status}`,
    page_token: page,
  });
  const links = ['', ...statuses].map((one) => ({
    name: nameOf(one) || 'All',
    href: linkTo(path, { ...filters, status: one, page: '', earlier: '' }),
    current: one === status,
    count: stats && formatCount(totalOf(stats, ...(one ? [one] : statuses)).orders),
  }));
  return [
    tabs('Status', 'filters', links),
    orders.length > 0 ? orderTable(orders) : empty('There are no such orders.'),
    pager(path, filters, next_page_token),
  ];
}

/** @param {string} user_id */
const erase = (user_id) =>
  confirmThen(
    {
      title: 'Erase this user?',
      consequence: () =>
        `This cannot be undone. A random alias takes the place of “${user_id}” everywhere, and their orders lose their metadata and reasons. Codes and money stay as they are.`,
      confirm: 'Erase',
      dangerous: true,
    },
    async () => {
      /** @type {EraseUserResponse} */
      const { alias, done, waiting_for } = await call('POST', '/users/erase', { user_id }, longPatience);
      if (!alias) return 'Nothing is stored of this user.';
      location.replace(linkTo('/orders', { user: alias }));
      return done ? 'The user is erased.' : `The erasure has begun, and goes on by itself. For now, ${waiting_for}.`;
    },
  );

/**
 * @param {Record<string, string>} filters
 * @returns {View}
 */
export const ordersView = (filters) => ({
  every: 2000,
  load: async () => [
    filters.user
      ? heading(`Orders of ${filters.user}`, may.changeSales && !may.shop && button('Erase user', () => erase(filters.user), 'danger'))
      : heading('Orders'),
    ...(await orderList('/orders', filters, { user_id: filters.user })),
  ],
});
