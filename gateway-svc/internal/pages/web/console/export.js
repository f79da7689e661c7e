// A sale's orders, or its queue, as a CSV file with the columns of seckillctl's export.

import { get } from '../shared/api.js';
import { h } from '../shared/dom.js';
import { variantOf } from '../shared/variant.js';
import { downloadCSV, maxRows, name, text, utc } from './csv.js';
import { InputError } from './input.js';
import { counted, totalOf } from './totals.js';
import { confirmThen } from './view.js';

/** @param {string | number} value */
const ifAny = (value) => (Number(value) ? String(value) : '');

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
  variant_id: ifAny,
};

/** @param {Order} order */
const line = (order) =>
  Object.entries(columns)
    .map(([field, write]) => write(String(Reflect.get(order, field) ?? '')))
    .concat(text(order.terms?.variant_name ?? ''))
    .join(',');

/** @param {Voucher} voucher @param {SaleStats} stats */
export function exportOrders({ id }, stats) {
  const { orders } = totalOf(stats);
  const progress = h('progress', { 'aria-label': 'Orders read', value: 0, max: String(orders) });
  const consequence = () =>
    `This downloads ${counted(orders, 'order')} as CSV, with amounts in minor units and times in UTC, and without their codes.`;
  return confirmThen({ title: 'Export the orders', consequence, fields: [progress], confirm: 'Download' }, async (_, closed) => {
    if (orders > maxRows)
      throw new InputError(`A browser exports at most ${counted(maxRows, 'order')}. Run: seckillctl order export --voucher ${id}`);
    const lines = [`order_${Object.keys(columns).join(',')},variant`];
    let page_token = '';
    do {
      /** @type {OrderPage} */
      const page = await get('/orders', { voucher_id: id, all_users: 'true', page_size: '1000', page_token });
      closed.throwIfAborted();
      lines.push(...page.orders.map(line));
      progress.setAttribute('value', String(lines.length));
      page_token = page.next_page_token;
    } while (page_token);
    downloadCSV(`sale-${id}-orders.csv`, lines);
    return `Exported ${counted(lines.length - 1, 'order')}.`;
  });
}

/** @param {Voucher} voucher @param {WaitlistEntry} entry @param {Order | undefined} offer */
const entryLine = (voucher, entry, offer) =>
  [
    ...[voucher.id, ifAny(entry.variant_id), text(variantOf(voucher, entry.variant_id)?.name ?? ''), entry.ticket, ifAny(entry.rank)],
    ...[text(entry.user_id), entry.quantity, utc(entry.join_time), name(entry.state), text(ifAny(entry.order_id))],
    ...[name(offer?.status ?? ''), name(offer?.cancel_reason ?? '')],
  ].join(',');

/** @param {Voucher} voucher */
export function exportQueue(voucher) {
  const consequence = () => 'This downloads everyone who has joined as CSV, with their rank and what became of their offer.';
  return confirmThen({ title: 'Export the queue', consequence, confirm: 'Download' }, async (_, closed) => {
    const lines = ['voucher_id,variant_id,variant,ticket,rank,user_id,quantity,join_time,state,order_id,order_status,cancel_reason'];
    let page_token = '';
    do {
      if (lines.length > maxRows || BigInt(voucher.waiting_count) > maxRows)
        throw new InputError(
          `A browser exports at most ${counted(maxRows, 'row')}. Run: seckillctl waitlist export --voucher ${voucher.id}`,
        );
      /** @type {ListWaitlistEntriesResponse} */
      const page = await get(`/vouchers/${voucher.id}/waitlist`, { page_size: '1000', page_token });
      closed.throwIfAborted();
      const offers = new Map(page.offers.map((offer) => [offer.id, offer]));
      lines.push(...page.entries.map((entry) => entryLine(voucher, entry, offers.get(entry.order_id))));
      page_token = page.next_page_token;
    } while (page_token);
    downloadCSV(`sale-${voucher.id}-queue.csv`, lines);
    return `Exported ${counted(lines.length - 1, 'row')}.`;
  });
}
