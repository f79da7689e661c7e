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
 * Returns the text, and what it may be without an export's apostrophe or a file's quotes. A real id may have either.
 * @param {string} pasted
 */
export function spellings(pasted) {
  const unquoted = /^["“„](.*)["“”][,;]?$/.exec(pasted)?.[1].replaceAll('""', '"') ?? pasted;
  const unmarked = /^'(.*)$/.exec(unquoted)?.[1].replace(/([,;])'/g, '$1') ?? unquoted;
  return [...new Set([pasted, unquoted, unmarked, /^'(.*)'$/.exec(pasted)?.[1] ?? ''])].filter(Boolean);
}

/** @param {string} pasted */
async function searchEverySpelling(pasted) {
  const results = await Promise.all(spellings(pasted).map(search));
  const orders = new Map(results.flatMap((result) => result.orders).map((order) => [order.id, order]));
  return { orders: [...orders.values()], userWithMore: results.find((result) => result.userWithMore)?.userWithMore };
}

/**
 * A user's id goes into a query, so that is tried only once the text is known to be no code.
 * @param {string} text
 */
async function search(text) {
  const id = /^#?(\d{1,19})$/.exec(text.normalize('NFKC'))?.[1];
  const [byId = [], byCode = [], byPayment = []] = await Promise.all([
    id ? lookUp({ order_id: id }) : [],
    lookUp({ redeem_code: text }),
    lookUp({ payment_ref: text }),
  ]);
  const mayBeCode = byCode.length > 0 || /^[0-9A-Z]{4}(-[0-9A-Z]{4}){2}$/.test(text);
  /** @type {OrderPage | undefined} */
  const ofUser = mayBeCode ? undefined : await get('/orders', { user_id: text }).catch(noMatch);
  return { orders: [...byId, ...byCode, ...byPayment, ...(ofUser?.orders ?? [])], userWithMore: ofUser?.next_page_token && text };
}

/**
 * @param {string} text
 * @returns {import('./view.js').View}
 */
export const findView = (text) => ({
  async load() {
    if (!text) return [heading('Find an order'), empty('Give an order’s number, user, payment reference or code in the search field.')];
    const { orders, userWithMore } = await searchEverySpelling(text);
    if (orders.length === 1 && location.hash === '#/find') location.replace(`#/orders/${orders[0].id}`);
    return [
      heading('Find an order'),
      orders.length > 0 ? orderTable(orders) : empty(`No order has “${text}” as its number, user, payment reference or code.`),
      userWithMore && h('p', {}, h('a', { href: linkTo('/orders', { user: userWithMore }) }, 'All of this user’s orders')),
    ];
  },
});
