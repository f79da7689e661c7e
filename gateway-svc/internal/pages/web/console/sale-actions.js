// What an operator can do to a sale. A request id is made as its question opens, so pressing twice acts once.

import { call, newRequestId } from '../shared/api.js';
import { serverNow } from '../shared/clock.js';
import { h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { formatMoney } from '../shared/money.js';
import { longPatience } from './audit.js';
import { exportOrders } from './export.js';
import { InputError, inField, parseCount } from './input.js';
import { button, textField } from './parts.js';
import { may } from './role.js';
import { counted, totalOf } from './totals.js';
import { confirmThen } from './view.js';
import { fromWallTime, toWallTime, when, zone } from './zone.js';

const maxStock = 1_000_000_000;
const hour = 3_600_000;

/** @param {Voucher} voucher */
function pauseOrResume({ id, paused }) {
  const verb = paused ? 'Resume' : 'Pause';
  const consequence = paused
    ? 'Buyers can buy and join again at once, within the sale’s hours.'
    : 'Nobody can buy, join or get an offer until you resume. Orders can still be paid and redeemed, and unpaid ones still expire.';
  return confirmThen({ title: `${verb} this sale?`, consequence: () => consequence, confirm: verb }, async () => {
    await call('PATCH', `/vouchers/${id}`, { paused: !paused });
    return `The sale is ${verb.toLowerCase()}d.`;
  });
}

/** @param {Voucher} voucher */
function restock(voucher) {
  const request_id = newRequestId();
  const read = (/** @type {string} */ units) => inField('units', 'Units', () => parseCount(units, -maxStock, maxStock));
  /** @param {Record<string, string>} values */
  function consequence({ units }) {
    const from = `The sale has ${counted(voucher.total_stock, 'unit')}`;
    try {
      const delta = BigInt(read(units));
      const takers = delta > 0n && voucher.waiting_count !== '0' ? ' Those who wait get the new ones first.' : '';
      return `${from}, and will have ${formatCount(BigInt(voucher.total_stock) + delta)}.${takers}`;
    } catch {
      return `${from}. A negative number withdraws unsold ones.`;
    }
  }
  return confirmThen(
    { title: 'Restock', consequence, fields: [textField('Units to add', 'units', { required: true })], confirm: 'Change the stock' },
    async ({ units }) => {
      /** @type {{voucher: Voucher}} */
      const reply = await call('POST', `/vouchers/${voucher.id}/adjust`, { delta: read(units), request_id });
      return `The sale now has ${counted(reply.voucher.total_stock, 'unit')}.`;
    },
  );
}

/**
 * @param {string} path of an order or a voucher
 * @param {string} consequence
 * @param {number} from the time to suggest an hour after
 */
export function extend(path, consequence, from = serverNow()) {
  const field = textField(`New deadline (${zone()})`, 'deadline', {
    type: 'datetime-local',
    required: true,
    value: toWallTime(from + hour, zone()),
  });
  return confirmThen(
    { title: 'More time to pay', consequence: () => consequence, fields: [field], confirm: 'Extend' },
    async ({ deadline }) => {
      const pay_deadline = inField('deadline', 'The deadline', () => fromWallTime(deadline, zone()));
      /** @type {{order?: Order, extended_count: Int64}} */
      const { order, extended_count } = await call('POST', `${path}/extend`, { pay_deadline }, longPatience);
      return order
        ? `The order is due ${when(order.pay_deadline)}.`
        : `Extended ${counted(extended_count, 'order')} to ${when(pay_deadline)}.`;
    },
  );
}

/** @param {Voucher} voucher @param {SaleStats} stats */
function cancel({ id, currency }, stats) {
  const request_id = newRequestId();
  const [unpaid, paid] = [totalOf(stats, 'UNPAID'), totalOf(stats, 'PAID', 'REFUNDING')];
  const consequence = () =>
    `This cannot be undone. It cancels ${counted(unpaid.orders, 'unpaid order')} and refunds ${counted(paid.orders, 'paid order')}, ` +
    `for which the shop must send back ${formatMoney(paid.value, currency)}. Redeemed orders stay as they are.`;
  const fields = [textField(`Type the sale’s number, ${id}, to confirm`, 'number', { required: true, inputmode: 'numeric' })];
  return confirmThen(
    { title: 'Cancel this sale?', consequence, fields, confirm: 'Cancel the sale', dangerous: true },
    async ({ number }) => {
      if (number.normalize('NFKC').trim() !== id) throw new InputError(`This sale’s number is ${id}.`);
      await call('POST', `/vouchers/${id}/cancel`, { request_id });
      return 'The sale is cancelled.';
    },
  );
}

/** @param {Voucher} voucher @param {SaleStats} stats */
export function saleActions(voucher, stats) {
  const alive = voucher.state !== 'VOUCHER_STATE_CANCELLED';
  const admin = may.changeSales && alive;
  const unpaid = counted(totalOf(stats, 'UNPAID').orders, 'unpaid order');
  const extendAll = () =>
    extend(`/vouchers/${voucher.id}`, `No order of this sale will expire before this time: its ${unpaid}, and those yet to be placed.`);
  return [
    admin && button(voucher.paused ? 'Resume' : 'Pause', () => pauseOrResume(voucher)),
    admin && button('Restock', () => restock(voucher)),
    may.changeOrders && alive && !voucher.payment_not_needed && button('Extend deadlines', extendAll),
    may.changeOrders && button('Export', () => exportOrders(voucher, stats)),
    admin && h('a.button', { href: `#/sales/${voucher.id}/edit` }, 'Edit'),
    admin && button('Cancel sale', () => cancel(voucher, stats), 'danger'),
  ];
}
