// Keeps one stream open, which tells of the buyer's orders and of the page's sale. Nothing is polled while it lasts.
import { asApiError, get, pathWith } from '../shared/api.js';
import { noteServerTime, serverNow } from '../shared/clock.js';
import { credential } from '../shared/credential.js';
import { doubted, learned } from '../shared/known.js';
import { backoff, sleep, untilVisible } from '../shared/retry.js';
import { readEvents, refusalIn } from '../shared/stream.js';
import { buyer, changeBuyer, dropToken, merged } from './state.js';

/**
 * @typedef {object} Sale
 * @property {Int64} id
 * @property {(voucher: Voucher, hasRules: boolean) => void} learn
 * @property {(error: unknown) => void} lose
 */

const mostPages = 10;
/** A replica that stops ends thousands of streams at once. They come back over this many milliseconds. */
const spreadOfReturns = 2000;

/** @param {Sale | undefined} sale */
async function listOrders(sale) {
  /** @type {Order[]} */
  const orders = [];
  let page_token = '';
  for (let pages = 0; pages === 0 || (page_token && pages < mostPages); pages++) {
    /** @type {OrderPage} */
    const page = await get('/orders', { voucher_id: sale?.id ?? '', page_size: '100', page_token });
    orders.push(...page.orders);
    page_token = page.next_page_token;
  }
  return { orders, hasOlder: page_token !== '' };
}

/** @param {Order[]} news @param {boolean} areAll whether nothing else can have changed */
function learnOrders(news, areAll) {
  if (!credential.get()) return;
  const value = merged(buyer.orders.value ?? [], news);
  changeBuyer({ orders: areAll ? learned(value) : doubted({ ...buyer.orders, value }, undefined) });
}

/**
 * The stream tells only of changes, so the orders are listed once it has begun.
 * @param {Sale | undefined} sale
 * @param {() => void} onNews
 */
async function watch(sale, onNews) {
  const stop = new AbortController();
  /** @type {Order[] | undefined} Those that came while the list was on its way. */
  let early = [];
  let [hasBegun, caughtUp, hasRules] = [false, false, false];
  /** @type {unknown} */
  let failure;

  async function list() {
    const { orders, hasOlder } = await listOrders(sale);
    if (stop.signal.aborted) return;
    Object.assign(buyer, { hasOlder, connectedAt: serverNow() });
    learnOrders([...orders, ...(early ?? [])], caughtUp);
    early = undefined;
    onNews();
  }

  /** @param {WatchOrdersResponse} message */
  function takeOrders({ orders, caught_up, server_time }) {
    noteServerTime(server_time);
    caughtUp = caught_up;
    if (early) early.push(...orders);
    else learnOrders(orders, caughtUp);
    if (hasBegun) return;
    hasBegun = true;
    list().catch((error) => {
      failure = error;
      stop.abort();
    });
  }

  /** @param {WatchVoucherResponse} message */
  function takeVoucher({ voucher, server_time }) {
    noteServerTime(server_time);
    sale?.learn(voucher, !hasRules);
    hasRules = true;
    if (!credential.get()) onNews();
  }

  const path = credential.get()
    ? pathWith('/orders/watch', { voucher_id: sale?.id ?? '' })
    : pathWith(`/vouchers/${sale?.id}/watch`, { omit_known_rules: 'true' });
  /** @param {string} kind @param {string} data */
  function take(kind, data) {
    if (kind === 'orders') takeOrders(JSON.parse(data));
    else if (kind === 'message') takeVoucher(JSON.parse(data));
    else sale?.lose(kind === 'no-voucher' ? refusalIn(data) : undefined);
    if (kind === 'no-voucher') hasRules = false;
  }
  await readEvents(path, take, stop).catch((error) => Promise.reject(failure ?? error));
}

/**
 * For when there is no stream to be had.
 * @param {Sale | undefined} sale
 */
async function readOnce(sale) {
  const readSale = async () => {
    /** @type {GetVoucherResponse} */
    const { voucher } = await get(`/vouchers/${sale?.id}`);
    sale?.learn(voucher, true);
  };
  const readOrders = async () => {
    const { orders, hasOlder } = await listOrders(sale);
    Object.assign(buyer, { hasOlder, connectedAt: serverNow() });
    learnOrders(orders, true);
  };
  await Promise.all([sale && readSale().catch(sale.lose), credential.get() && readOrders().catch(loseOrders)]);
}

/** @param {unknown} error */
function loseOrders(error) {
  if (credential.get()) changeBuyer({ orders: doubted(buyer.orders, error) });
}

/** @param {Sale} [sale] without one, the page follows all of the buyer's orders */
export async function follow(sale) {
  for (let failures = 1; sale || credential.get(); failures++) {
    await untilVisible();
    const mend = () => {
      failures = 0;
    };
    const error = asApiError(await watch(sale, mend).catch((caught) => caught));
    if (credential.get() && ['UNAUTHENTICATED', 'PERMISSION_DENIED'].includes(error.reason)) {
      dropToken();
    } else if (document.hidden || failures === 0) {
      loseOrders(error);
      sale?.lose(error);
      if (!document.hidden) await sleep(Math.random() * spreadOfReturns);
    } else {
      await readOnce(sale);
      await sleep(backoff(error, failures));
    }
  }
}
