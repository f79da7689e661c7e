// A stand-in for the shop's payment provider. Like a real one, it sends its notices late, twice and out of order.
import { createHmac } from 'node:crypto';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';

/** @typedef {{order_id: string, charge_id: string, amount: string, currency?: string, returned: string, charged_back: boolean}} Charge */
/** @typedef {[status: number, body: object]} Reply */

const { SHOP_URL = 'http://127.0.0.1:3000', PAYMENT_SECRET, PORT = '3001' } = process.env;
if (!PAYMENT_SECRET) throw new Error('set PAYMENT_SECRET');

/** @type {Map<string, Charge>} */
const charges = new Map();
/** @type {Map<string, string>} Each refund's id, by its idempotency key. */
const refunds = new Map();

/** @param {string} body @param {number} delay in milliseconds */
async function deliver(body, delay) {
  const headers = { 'x-signature': createHmac('sha256', String(PAYMENT_SECRET)).update(body).digest('base64') };
  for (let accepted = false; !accepted; delay = 1000) {
    await setTimeout(delay);
    const response = await fetch(`${SHOP_URL}/webhooks/payment`, { method: 'POST', headers, body }).catch(() => undefined);
    accepted = Boolean(response?.ok);
  }
  console.log('delivered', body);
}

/**
 * A chargeback's notice overtakes that of a recent charge.
 * @param {'charged' | 'charged_back'} type @param {Charge} charge
 */
function notify(type, { order_id, charge_id, amount, currency }) {
  const body = JSON.stringify({ type, charge_id, order_id, amount, currency });
  deliver(body, type === 'charged' ? 500 + Math.random() * 500 : 0);
  deliver(body, 500 + Math.random() * 1500);
}

/** @param {string} route @param {Charge} body @param {string} key @returns {Reply} */
function answer(route, { order_id, charge_id, amount, currency }, key) {
  if (route === 'GET /charges') return [200, [...charges.values()]];
  if (route === 'POST /charges') {
    const made = { order_id, charge_id: `ch_${charges.size + 1}`, amount, currency, returned: '0', charged_back: false };
    charges.set(made.charge_id, made);
    notify('charged', made);
    return [200, made];
  }
  const charge = charges.get(charge_id);
  if (charge && route === 'POST /chargebacks') {
    notify('charged_back', Object.assign(charge, { returned: charge.amount, charged_back: true }));
    return [200, charge];
  }
  if (!charge || route !== 'POST /refunds') return [404, { error: 'not_found' }];
  if (!refunds.has(key)) {
    const returned = BigInt(charge.returned) + BigInt(amount);
    if (returned > BigInt(charge.amount)) return [409, { error: charge.charged_back ? 'charged_back' : 'more_than_was_paid' }];
    charge.returned = String(returned);
    refunds.set(key, `re_${refunds.size + 1}`);
    return [503, { error: 'timeout' }]; // the money has gone, and the shop cannot know
  }
  return [200, { id: refunds.get(key) }];
}

createServer(async (request, response) => {
  const sent = /** @type {Charge} */ (await json(request).catch(() => ({})));
  const [status, body] = answer(`${request.method} ${request.url}`, sent, String(request.headers['idempotency-key']));
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}).listen(Number(PORT), '127.0.0.1', () => console.log(`The provider is at http://127.0.0.1:${PORT}`));
