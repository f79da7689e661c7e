// A sale's orders as a CSV file, with the columns of `seckillctl order export`.

import { get } from '../shared/api.js';
import { h } from '../shared/dom.js';
import { InputError } from './input.js';
import { withoutPrefix } from './parts.js';
import { counted, totalOf } from './totals.js';
import { confirmThen } from './view.js';

/** The file is built in the tab's memory. */
const maxOrders = 200_000n;

/**
 * Without the apostrophe a spreadsheet would round an id, and run =1+1. One that splits at semicolons would also
 * find a formula after a semicolon, or after a line break.
 * @param {string} value
 */
const text = (value) =>
  value &&
  `"'${value
    .replace(/\p{Cc}/gu, ' ')
    .replace(/;(?=[\s"]*[-=+@])/g, ";'")
    .replaceAll('"', '""')}"`;
/** @param {string} value */
const name = (value) => withoutPrefix(value).replace('UNSPECIFIED', '');
/** @param {string} value */
const utc = (value) => value.replace(/\.\d+/, '');

/** @type {Partial<Record<keyof Order, (value: string) => string>>} Redeem codes are left out: they are as good as the goods. */
const columns = {
  id: text,
  voucher_id: String,
  user_id: text,
  request_id: text,
  status: name,
  pay_value: String,
  currency: String,
  pay_type: name,
  payment_ref: text,
  cancel_reason: name,
  refund_reason: text,
  create_time: utc,
  pay_deadline: utc,
  pay_time: utc,
  use_time: utc,
  cancel_time: utc,
  refund_time: utc,
  quantity: String,
  paid_amount: String,
  refunded_amount: String,
  unused_quantity: String,
  refunded_quantity: String,
};

/** @param {Order} order */
const line = (order) =>
  Object.entries(columns)
    .map(([field, write]) => write(String(Reflect.get(order, field) ?? '')))
    .join(',');

/** @param {Voucher} voucher @param {SaleStats} stats */
export function exportOrders({ id }, stats) {
  const { orders } = totalOf(stats);
  const progress = h('progress', { 'aria-label': 'Orders read', value: 0, max: String(orders) });
  const consequence = () =>
    `This downloads ${counted(orders, 'order')} as CSV, with amounts in minor units and times in UTC, and without their codes.`;
  return confirmThen({ title: 'Export the orders', consequence, fields: [progress], confirm: 'Download' }, async (_, closed) => {
    if (orders > maxOrders)
      throw new InputError(`A browser exports at most ${counted(maxOrders, 'order')}. Run: seckillctl order export --voucher ${id}`);
    const lines = [`order_${Object.keys(columns).join(',')}`];
    let page_token = '';
    do {
      /** @type {OrderPage} */
      const page = await get('/orders', { voucher_id: id, all_users: 'true', page_size: '1000', page_token });
      closed.throwIfAborted();
      lines.push(...page.orders.map(line));
      progress.setAttribute('value', String(lines.length));
      page_token = page.next_page_token;
    } while (page_token);
    const href = URL.createObjectURL(new Blob(['\ufeff', lines.join('\r\n'), '\r\n'], { type: 'text/csv' }));
    h('a', { href, download: `sale-${id}-orders.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    return `Exported ${counted(lines.length - 1, 'order')}.`;
  });
}
