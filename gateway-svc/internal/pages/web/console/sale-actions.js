// What an operator can do to a sale. A request id is made as its question opens, so pressing twice acts once.

import { call, get, newRequestId } from '../shared/api.js';
import { serverNow } from '../shared/clock.js';
import { h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { formatMoney } from '../shared/money.js';
import { narrowed, variantOf } from '../shared/variant.js';
import { longPatience } from './audit.js';
import { explain } from './explain.js';
import { exportOrders } from './export.js';
import { InputError, inField, parseCount } from './input.js';
import { button, options, textField } from './parts.js';
import { may } from './role.js';
import { counted, totalOf } from './totals.js';
import { confirmThen, ifUnchanged, report } from './view.js';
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
function takersOf({ state, waiting_count }) {
  if (state === 'VOUCHER_STATE_ENDED') return ' It has ended, so the new ones are not sold unless you move its end.';
  return waiting_count === '0' ? '' : ' Those who wait get the new ones first.';
}

/** @param {Voucher} voucher */
function restock(voucher) {
  const request_id = newRequestId();
  const read = (/** @type {string} */ units) => inField('units', 'Units', () => parseCount(units, -maxStock, maxStock));
  const nameFor = (/** @type {string} */ variant) => variantOf(voucher, Number(variant))?.name ?? 'The sale';
  /** @param {Record<string, string>} values */
  function consequence({ units, variant }) {
    const one = narrowed(voucher, Number(variant));
    const from = `${nameFor(variant)} has ${counted(one.total_stock, 'unit')}`;
    try {
      const delta = BigInt(read(units));
      return `${from}, and will have ${formatCount(BigInt(one.total_stock) + delta)}.${delta > 0n ? takersOf(one) : ''}`;
    } catch {
      return `${from}. A negative number withdraws unsold ones.`;
    }
  }
  const choices = options(voucher.variants.map(({ id, name }) => [String(id), name]));
  const fields = [
    ...(choices.length > 0 ? [h('label', {}, 'Variant', h('select', { name: 'variant' }, ...choices))] : []),
    textField('Units to add', 'units', { required: true }),
  ];
  return confirmThen({ title: 'Restock', consequence, fields, confirm: 'Change the stock' }, async ({ units, variant }) => {
    const [path, variant_id] = [`/vouchers/${voucher.id}`, Number(variant ?? 0)];
    const body = { delta: read(units), request_id, variant_id, expected_total_stock: narrowed(voucher, variant_id).total_stock };
    /** @type {AdjustStockResponse} */
    const reply = await ifUnchanged(call('POST', `${path}/adjust`, body), async () => ({ voucher } = await get(path)));
    return `${nameFor(variant)} now has ${counted(narrowed(reply.voucher, variant_id).total_stock, 'unit')}.`;
  });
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
      /** @type {ExtendOrderResponse} */
      const reply = await call('POST', `${path}/extend`, { pay_deadline }, longPatience);
      return reply.order
        ? `The order is due ${when(reply.pay_deadline)}.`
        : `Extended ${counted(reply.extended_count, 'order')} to ${when(reply.pay_deadline)}.`;
    },
  );
}

/** @param {Voucher} voucher */
async function cancel({ id, currency, payment_not_needed }) {
  const [path, request_id] = [`/vouchers/${id}/cancel`, newRequestId()];
  /** @type {StatusTotal[]} The totals on show, which the server then checks. */
  let statuses = [];
  async function readTotals() {
    /** @type {CancelSaleResponse} */
    const preview = await call('POST', path, { dry_run: true });
    statuses = preview.statuses.filter(({ status }) => /_(UNPAID|PAID|REFUNDING)$/.test(status));
  }
  try {
    await readTotals();
  } catch (error) {
    return report(`The sale was not cancelled. ${explain(error)}`);
  }
  function consequence() {
    const [unpaid, paid] = [totalOf({ statuses }, 'UNPAID'), totalOf({ statuses }, 'PAID', 'REFUNDING')];
    const effect = payment_not_needed
      ? `takes back ${counted(paid.orders, 'unused order')}, for which nothing was paid`
      : `cancels ${counted(unpaid.orders, 'unpaid order')} and refunds ${counted(paid.orders, 'paid order')}, ` +
        `for which the shop must send back ${formatMoney(paid.refundable, currency)}`;
    return `This cannot be undone. It ${effect}. Used units stay as they are. Pause a busy sale first, so that these figures hold.`;
  }
  const fields = [textField(`Type the sale’s number, ${id}, to confirm`, 'number', { required: true, inputmode: 'numeric' })];
  return confirmThen(
    { title: 'Cancel this sale?', consequence, fields, confirm: 'Cancel the sale', dangerous: true },
    async ({ number }) => {
      if (number.normalize('NFKC').trim() !== id) throw new InputError(`This sale’s number is ${id}.`);
      await ifUnchanged(call('POST', path, { request_id, expected_statuses: statuses }), readTotals);
      return 'The sale is cancelled.';
    },
  );
}

/**
 * @param {Voucher} voucher
 * @param {SaleStats | undefined} stats absent while order-svc does not answer
 */
export function saleActions(voucher, stats) {
  const alive = voucher.state !== 'VOUCHER_STATE_CANCELLED';
  const admin = may.changeSales && alive;
  const extendAll = () =>
    extend(`/vouchers/${voucher.id}`, 'No order of this sale will expire before this time, those yet to be placed included.');
  return [
    admin && button(voucher.paused ? 'Resume' : 'Pause', () => pauseOrResume(voucher)),
    admin && button('Restock', () => restock(voucher)),
    stats && may.changeOrders && alive && !voucher.payment_not_needed && button('Extend deadlines', extendAll),
    stats && may.changeOrders && button('Export', () => exportOrders(voucher, stats)),
    admin && h('a.button', { href: `#/sales/${voucher.id}/edit` }, 'Edit'),
    stats && admin && button('Cancel sale', () => cancel(voucher), 'danger'),
  ];
}
