// The pieces that several of the console's views are made of.

import { pathWith } from '../shared/api.js';
import { h, submitted } from '../shared/dom.js';

/** @type {Record<string, string>} */
const tones = {
  ON_SALE: 'good',
  PAID: 'good',
  WORKING: 'good',
  DELIVERING: 'good',
  OFFERED: 'good',
  NOT_STARTED: 'info',
  REDEEMED: 'info',
  WAITING: 'info',
  SOLD_OUT: 'warn',
  PAUSED: 'warn',
  UNPAID: 'warn',
  DUE: 'warn',
  SENT: 'good',
  REFUNDING: 'bad',
  FAILING: 'bad',
  GONE: 'bad',
};

/** @param {string} value of an enum */
export const withoutPrefix = (value) => value.replace(/^(ORDER_EVENT_TYPE|[A-Z]+_(STATE|STATUS|TYPE|REASON|KIND)|ADMISSION)_/, '');

/**
 * Makes "Sold out" of VOUCHER_STATE_SOLD_OUT, so a value from a later release reads well too.
 * @param {string} value
 */
export function nameOf(value) {
  const name = withoutPrefix(value).replaceAll('_', ' ');
  return name.charAt(0) + name.slice(1).toLowerCase();
}

/** @param {string} value */
export const badge = (value) => h(`span.badge.${tones[withoutPrefix(value)] ?? 'plain'}`, {}, nameOf(value));

/** @param {Order} order */
export const orderBadge = ({ status, cancel_reason }) => badge(cancel_reason === 'CANCEL_REASON_EXPIRED' ? cancel_reason : status);

/** @param {string} path @param {Record<string, string>} filters */
export const linkTo = (path, filters = {}) => `#${pathWith(path, filters)}`;

/** @param {Int64} id */
export const orderLink = (id) => id !== '0' && h('a', { href: `#/orders/${id}` }, h('code', {}, id));

/** @param {string} user */
export const userLink = (user) => h('a.plain', { href: linkTo('/orders', { user }) }, user);

/** @param {string} title @param {Child[]} beside */
export const heading = (title, ...beside) => h('div.heading', {}, h('h1', { tabindex: -1 }, title), ...beside);

/** @param {string} title @param {Child[]} content */
export const panel = (title, ...content) => h('section.card.stack', { 'data-key': title }, h('h2', {}, title), ...content);

/** @param {string} text */
export const empty = (text) => h('p.card.empty', {}, text);

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {string} look
 */
export const button = (label, onclick, look = 'plain') => h(`button.${look}`, { type: 'button', 'data-key': label, onclick }, label);

/**
 * @param {string} label
 * @param {string} name
 * @param {import('../shared/dom.js').Attributes} attributes
 */
export const textField = (label, name, attributes = {}) =>
  h('label', {}, label, h('input', { name, autocomplete: 'off', maxlength: 40, ...attributes }));

/** @param {string} label @param {string} name */
export const checkbox = (label, name) => h('label.check', {}, h('input', { type: 'checkbox', name }), label);

/**
 * @param {[value: string, text: string][]} choices
 * @param {string} chosen
 */
export const options = (choices, chosen = '') => choices.map(([value, text]) => h('option', { value, selected: value === chosen }, text));

/**
 * @param {string} label
 * @param {string} look
 * @param {{name: string, href: string, current: boolean, count?: string}[]} links
 */
export const tabs = (label, look, links) =>
  h(
    `nav.${look}`,
    { 'aria-label': label },
    ...links.map(({ name, href, current, count }) =>
      h('a', { href, 'aria-current': current && 'page' }, name, count && h('span', {}, ` ${count}`)),
    ),
  );

/**
 * On a phone each row becomes a card, whose cells take their names from data-name.
 * @param {string[]} columns
 * @param {[key: string, ...cells: Child[]][]} rows
 */
export const table = (columns, rows) =>
  h(
    'div.card.table',
    {},
    h(
      'table',
      {},
      h('thead', {}, h('tr', {}, ...columns.map((name) => h('th', { scope: 'col' }, name)))),
      h(
        'tbody',
        {},
        ...rows.map(([key, ...cells]) =>
          h('tr', { 'data-key': key }, ...cells.map((cell, i) => h('td', { 'data-name': columns[i] }, cell))),
        ),
      ),
    ),
  );

/**
 * A token leads only forward, so the address keeps those of the earlier pages.
 * @param {string} path
 * @param {Record<string, string>} filters those of the page that is shown
 * @param {string} next the next page's token
 */
export function pager(path, filters, next) {
  const trail = [...(filters.earlier?.split('.') ?? []), filters.page].filter(Boolean);
  /** @param {string} label @param {string[]} tokens */
  const link = (label, tokens) =>
    h('a.button', { href: linkTo(path, { ...filters, page: tokens.at(-1) ?? '', earlier: tokens.slice(0, -1).join('.') }) }, label);
  return h(
    'div.buttons',
    {},
    trail.length > 1 && link('First page', []),
    trail.length > 0 && link('Previous page', trail.slice(0, -1)),
    next && link('Next page', [...trail, next]),
  );
}

/**
 * Links that narrow a list to one of a voucher's variants.
 * @param {Voucher} voucher
 * @param {string} path
 * @param {Record<string, string>} filters
 */
export function variantTabs({ variants }, path, filters) {
  const links = [{ id: '', name: 'All variants' }, ...variants].map(({ id, name }) => ({
    name,
    href: linkTo(path, { ...filters, variant: String(id), page: '', earlier: '' }),
    current: String(id) === (filters.variant ?? ''),
  }));
  return variants.length > 0 && tabs('Variant', 'filters', links);
}

/** @param {string} path @param {string} shop */
export function shopFilter(path, shop) {
  const onsubmit = submitted((values) => location.assign(linkTo(path, { shop: values.shop.normalize('NFKC').trim() })));
  const label = 'Only this shop’s number';
  return h('form', { onsubmit }, h('input', { name: 'shop', value: shop, maxlength: 19, 'aria-label': label, placeholder: label }));
}
