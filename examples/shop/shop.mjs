// A small shop on Seckill's HTTP API, with Node 20 alone. README.md says how to run it.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';

/** @typedef {import('node:http').IncomingMessage} Request */
/** @typedef {{status: number, body?: object}} Reply */
// Ids and money are strings throughout: a Number would round an id.
/** @typedef {{id: string, user_id: string, status: string, version: number, pay_value: string, currency: string}} Order */
/** @typedef {Order & {paid_amount: string, refunded_amount: string, quantity: number, refunded_quantity: number}} PaidOrder */
/** @typedef {{id: string, payment_ref: string, amount: string, currency: string}} Refund */
/** @typedef {{type: 'charged' | 'charged_back', order_id: string, charge_id: string, amount?: string, currency?: string}} Notice */
/** @typedef {{id: string, title: string, pay_value: string, remaining_stock: string, hidden: boolean}} Voucher */

const MAX_BODY_BYTES = 64 * 1024;
const MAX_WEBHOOK_AGE_SECONDS = 300;
const REFUND_INTERVAL_MS = 2000;
/** The refusals after which Seckill has the payment on one of its lists, so that the shop need remember nothing. */
const RECORDED = ['ORDER_EXPIRED', 'ORDER_CANCELLED', 'SALE_CANCELLED', 'ALREADY_PAID', 'PAYMENT_REFUNDED', 'AMOUNT_MISMATCH'];
/**
 * How many of your provider's units make one of Seckill's, which are those of ISO 4217. Check its list: some count
 * these currencies in hundredths, although they have no decimals.
 * @type {Record<string, bigint>}
 */
const PROVIDER_UNITS = { ISK: 100n, UGX: 100n };

/** @param {string} name */
function setting(name) {
  const value = process.env[name];
  if (!value) throw new Error(`set ${name}`);
  return value;
}

const gateway = setting('SECKILL_URL');
const backendKey = setting('SECKILL_KEY');
const seckillSecret = Buffer.from(setting('SECKILL_WEBHOOK_SECRET').replace(/^whsec_/, ''), 'base64');
const provider = setting('PAYMENT_URL');
const providerSecret = setting('PAYMENT_SECRET');

/** A definite no from Seckill. Any other error leaves the outcome open, and the same request should be repeated. */
class Refusal extends Error {
  /** @param {number} status @param {{reason: string, message: string}} error */
  constructor(status, { reason, message }) {
    super(message);
    this.status = status;
    this.reason = reason;
  }
}

/**
 * @param {string} path
 * @param {object} [body] makes it a POST
 * @returns {Promise<unknown>}
 */
async function seckill(path, body) {
  const response = await fetch(gateway + path, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${backendKey}` },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(15_000),
  });
  const reply = await response.json();
  if (response.ok) return reply;
  const { error } = /** @type {{error: {reason: string, message: string}}} */ (reply);
  const isDefinite = [400, 404, 409].includes(response.status) && error.reason !== 'PURCHASE_IN_PROGRESS';
  throw isDefinite ? new Refusal(response.status, error) : new Error(`${error.reason}: ${error.message}`);
}

/** @returns {Promise<Reply>} */
async function list() {
  const { vouchers } = /** @type {{vouchers: Voucher[]}} */ (await seckill('/v1/vouchers?state=VOUCHER_STATE_ON_SALE'));
  const shown = vouchers.filter((voucher) => !voucher.hidden); // a backend key sees those too
  return { status: 200, body: shown.map(({ id, title, pay_value, remaining_stock }) => ({ id, title, pay_value, remaining_stock })) };
}

/**
 * The page makes a click_id for each click, and sends the same one again after a 503.
 * @param {Request} request @param {string} body @returns {Promise<Reply>}
 */
async function buy(request, body) {
  const user = request.headers['x-user']; // Your shop takes this from its session.
  if (!user) return { status: 401 };
  const { voucher_id, click_id } = /** @type {{voucher_id: string, click_id: string}} */ (JSON.parse(body));
  if (!/^\d+$/.test(voucher_id) || !click_id) return { status: 400 };
  const path = `/v1/vouchers/${voucher_id}`;
  const { voucher } = /** @type {{voucher: Voucher}} */ (await seckill(path));
  if (voucher.hidden) return { status: 404 }; // a backend key could buy it
  const { order } = /** @type {{order: Order}} */ (await seckill(`${path}/orders`, { user_id: user, request_id: click_id }));
  const to_pay = String(BigInt(order.pay_value) * (PROVIDER_UNITS[order.currency] ?? 1n)); // as the provider counts
  return { status: 200, body: { order_id: order.id, status: order.status, to_pay, currency: order.currency } };
}

/** @param {string | Buffer} secret @param {string} signed @param {string} signature in base64 */
function isSigned(secret, signed, signature) {
  const expected = createHmac('sha256', secret).update(signed).digest();
  const given = Buffer.from(signature, 'base64');
  return given.length === expected.length && timingSafeEqual(given, expected);
}

/**
 * Your payment provider says that it has charged a buyer, or that the buyer has taken the money back. It repeats this
 * until it gets a 2xx. Either notice can come first, so both record the payment.
 * @param {Request} request @param {string} body @returns {Promise<Reply>}
 */
async function paymentWebhook(request, body) {
  if (!isSigned(providerSecret, body, String(request.headers['x-signature']))) return { status: 401 };
  const { type, order_id, charge_id: payment_ref, amount, currency } = /** @type {Notice} */ (JSON.parse(body));
  if (!/^\d+$/.test(order_id) || !/^\d+$/.test(String(amount))) return { status: 400 }; // with no amount, Seckill would check none
  const { order } = /** @type {{order: Order}} */ (await seckill(`/v1/orders/${order_id}`));
  const [charged, units] = [BigInt(String(amount)), PROVIDER_UNITS[currency ?? order.currency] ?? 1n];
  if (charged % units !== 0n) return { status: 409, body: { reason: 'AMOUNT_MISMATCH' } };
  const payment = { payment_ref, amount: String(charged / units), currency, already_sent: type === 'charged_back' };
  try {
    const paid = /** @type {{order: PaidOrder}} */ (await seckill(`/v1/orders/${order_id}/pay`, { ...payment, pay_type: 'PAY_TYPE_CARD' }));
    if (type === 'charged_back') await recordChargeback(paid.order);
  } catch (error) {
    if (!(error instanceof Refusal && RECORDED.includes(error.reason))) throw error;
    if (type === 'charged_back' && error.reason === 'AMOUNT_MISMATCH') await seckill('/v1/payments/refuse', payment);
  }
  return { status: 204 };
}

/**
 * Refunds all that is left, as sent. If the order changes meanwhile, this fails and the notice comes again.
 * @param {PaidOrder} order
 */
async function recordChargeback({ id, version, quantity, refunded_quantity, paid_amount, refunded_amount }) {
  const left = { quantity: quantity - refunded_quantity, amount: String(BigInt(paid_amount) - BigInt(refunded_amount)) };
  if (left.quantity === 0 && left.amount === '0') return;
  await seckill(`/v1/orders/${id}/refund`, { ...left, request_id: `chargeback-${version}`, already_sent: true, expected_version: version });
}

/**
 * The one rule: send each refund once, with its id as the idempotency key, then confirm it. Nothing else here sends money.
 * @param {Refund} refund
 */
async function send({ id, payment_ref, amount, currency }) {
  const response = await fetch(`${provider}/refunds`, {
    method: 'POST',
    headers: { 'idempotency-key': id },
    body: JSON.stringify({ charge_id: payment_ref, amount: String(BigInt(amount) * (PROVIDER_UNITS[currency] ?? 1n)) }),
    signal: AbortSignal.timeout(15_000),
  });
  const reply = /** @type {{id?: string, error?: string}} */ (await response.json());
  // After a chargeback the buyer has this money already.
  if (!response.ok && reply.error !== 'charged_back') throw new Error(`refund ${id}: ${reply.error}`);
  await seckill(`/v1/refunds/${id}/confirm`, { provider_ref: reply.id });
  console.log('refunded', JSON.stringify(payment_ref), amount);
}

/** A refund that fails stays due, and holds up no other. */
async function sendRefunds() {
  let token = '';
  do {
    const path = `/v1/refunds?state=REFUND_STATE_DUE&page_token=${token}`;
    const page = /** @type {{refunds: Refund[], next_page_token: string}} */ (await seckill(path));
    for (const refund of page.refunds) await send(refund).catch(console.error);
    token = page.next_page_token;
  } while (token);
}

/** Keep these in your database: an event can come twice, or after a later one. @type {Map<string, number>} */
const versionOfOrder = new Map();

/**
 * Seckill says that an order has changed, signed as Standard Webhooks specifies.
 * @param {Request} request @param {string} body @returns {Promise<Reply>}
 */
async function seckillWebhook({ headers }, body) {
  const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
  const isFresh = Math.abs(Date.now() / 1000 - Number(headers['webhook-timestamp'])) <= MAX_WEBHOOK_AGE_SECONDS;
  const signatures = String(headers['webhook-signature']).split(' '); // two, during a rotation
  if (!isFresh || !signatures.some((one) => one.startsWith('v1,') && isSigned(seckillSecret, signed, one.slice(3)))) return { status: 401 };

  const { type, data: { order } } = /** @type {{type: string, data: {order: Order}}} */ (JSON.parse(body));
  if (order.version > (versionOfOrder.get(order.id) ?? 0)) {
    versionOfOrder.set(order.id, order.version);
    console.log('email', JSON.stringify(order.user_id), type, order.id);
  }
  return { status: 204 };
}

/** @type {Map<string, (request: Request, body: string) => Promise<Reply>>} */
const routes = new Map([
  ['GET /vouchers', list],
  ['POST /buy', buy],
  ['POST /webhooks/payment', paymentWebhook],
  ['POST /webhooks/seckill', seckillWebhook],
]);

/** @param {Request} request @returns {Promise<Reply>} */
async function answer(request) {
  const route = routes.get(`${request.method} ${request.url}`);
  if (!route) return { status: 404 };
  if (request.headers['transfer-encoding']) return { status: 411 };
  if (Number(request.headers['content-length']) > MAX_BODY_BYTES) return { status: 413 };
  try {
    return await route(request, await text(request));
  } catch (error) {
    if (error instanceof Refusal) return { status: error.status, body: { reason: error.reason } };
    console.error(error);
    return { status: 503 };
  }
}

const port = Number(process.env.PORT ?? 3000);
createServer(async (request, response) => {
  const { status, body } = await answer(request);
  response.writeHead(status, { 'content-type': 'application/json' }).end(body && JSON.stringify(body));
}).listen(port, '127.0.0.1', () => console.log(`The shop is at http://127.0.0.1:${port}`));

for (;;) {
  await sendRefunds().catch(console.error);
  await setTimeout(REFUND_INTERVAL_MS);
}
