// Finds orders by whatever the operator has. The text may be a redeem code, so it is in no address.

import { call, get, ignoring } from '../shared/api.js';
import { h } from '../shared/dom.js';
import { orderTable } from './orders.js';
import { empty, heading, linkTo } from './parts.js';

const noMatch = ignoring('NOT_FOUND', 'INVALID_ARGUMENT');

/**
 * @param {object} name
 * @returns {Promise<Order[] | undefined>}
 */
const lookUp = (name) => call('POST', '/lookup', name).then((/** @type {OrderReply} */ { order }) => [order], noMatch);

/**
 * A user's id goes into a query, so that is tried only once the text is known to be no code.
 * @param {string} text
 */
async function search(text) {
  const id = /^['#]?(\d{1,19})$/.exec(text.normalize('NFKC'))?.[1]; // an export writes an apostrophe before it
  const [byId = [], byCode = [], byPayment = []] = await Promise.all([
    id ? lookUp({ order_id: id }) : [],
    lookUp({ redeem_code: text }),
    lookUp({ payment_ref: text }),
  ]);
  const mayBeCode = byCode.length > 0 || /^[0-9A-Z]{4}(-[0-9A-Z]{4}){2}$/.test(text);
  /** @type {OrderPage | undefined} */
  const ofUser = mayBeCode ? undefined : await get('/orders', { user_id: text }).catch(noMatch);
  const all = [...byId, ...byCode, ...byPayment, ...(ofUser?.orders ?? [])];
  return { orders: [...new Map(all.map((order) => [order.id, order])).values()], hasMore: Boolean(ofUser?.next_page_token) };
}

/**
 * @param {string} text
 * @returns {import('./view.js').View}
 */
export const findView = (text) => ({
  async load() {
    if (!text) return [heading('Find an order'), empty('Give an order’s number, user, payment reference or code in the search field.')];
    const { orders, hasMore } = await search(text);
    if (orders.length === 1 && location.hash === '#/find') location.replace(`#/orders/${orders[0].id}`);
    return [
      heading('Find an order'),
      orders.length > 0 ? orderTable(orders) : empty(`No order has “${text}” as its number, user, payment reference or code.`),
      hasMore && h('p', {}, h('a', { href: linkTo('/orders', { user: text }) }, 'All of this user’s orders')),
    ];
  },
});
