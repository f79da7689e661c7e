// What the drop page knows of its sale, beside what buyer/state.js has of the buyer. The page is drawn from those alone.
import { buyer, notify } from '../buyer/state.js';
import { unknown } from '../shared/known.js';

/** @import {Known} from '../shared/known.js' */
/** @import {Finding} from './draw-check.js' */

/** @typedef {{reason: string, quantity: number, asOf: number}} Refusal It is shown for as long as its reason holds. */

export const voucherId = location.pathname.split('/')[2];
export const voucherPath = `/vouchers/${voucherId}`;

export const state = {
  /** @type {Known<Voucher>} */
  sale: unknown,
  /** Why there is no sale to show. */
  absence: /** @type {'missing' | 'private' | undefined} */ (undefined),
  /** The buyer's latest ticket, as it was read. place.js says what has become of it. */
  entry: /** @type {WaitlistEntry | undefined} */ (undefined),
  draw: /** @type {Draw | undefined} */ (undefined),
  /** Whether those two have been read. Until then a sale with a queue has no button. */
  queueIsKnown: false,
  request: /** @type {'sending' | 'retrying' | undefined} */ (undefined),
  refusal: /** @type {Refusal | undefined} */ (undefined),
  /** The id of the variant that the buyer has picked. */
  variant: /** @type {number | undefined} */ (undefined),
  typedQuantity: '1',
  wantsMore: false,
  /** The check of the draw: how much of it is done, from 0 to 1, and then what it found. */
  check: /** @type {number | Finding | undefined} */ (undefined),
};

/** @param {Partial<typeof state>} changes */
export function change(changes) {
  Object.assign(state, changes);
  notify();
}

export const orders = () => buyer.orders.value ?? [];

/** @param {Voucher} voucher */
export const hasQueue = ({ admission }) => admission === 'ADMISSION_WAITLIST' || admission === 'ADMISSION_DRAW';

/** @param {Voucher} voucher */
export const isOver = (voucher) => voucher.state === 'VOUCHER_STATE_ENDED' || voucher.state === 'VOUCHER_STATE_CANCELLED';

/** @param {Voucher} voucher */
export const isBeforeDraw = (voucher) => voucher.admission === 'ADMISSION_DRAW' && voucher.state === 'VOUCHER_STATE_NOT_STARTED';

/** @param {Voucher} voucher */
export const available = (voucher) => Number(voucher.remaining_stock) - Number(voucher.reserved_stock); // at most a billion

/** The units that count toward the buyer's limit. */
export const unitsHeld = () =>
  orders()
    .filter(({ status, use_time }) => use_time || (status !== 'ORDER_STATUS_CANCELLED' && status !== 'ORDER_STATUS_REFUNDED'))
    .reduce((units, order) => units + order.quantity, 0);
