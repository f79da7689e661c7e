// The stack of `make run`, on free ports, and calls to it that set a scene.

import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const command = fileURLToPath(new URL('../../../bin/seckillctl', import.meta.url));
const dir = await mkdtemp(join(tmpdir(), 'seckill-pages-'));

/** The shop's webhook endpoint, which is gone until a test brings it back. */
export const endpoint = { status: 410 };
const shop = createServer((request, response) => request.resume().on('end', () => response.writeHead(endpoint.status).end()));
await once(shop.listen(0, '127.0.0.1').unref(), 'listening');

const up = spawn(command, ['up', '--sample', '--free-ports', '--order-replicas=1', '--voucher-replicas=1', `--dir=${dir}`], {
  stdio: ['ignore', 'pipe', 'inherit'],
  env: {
    ...process.env,
    SECKILL_CHECKOUT_URL: 'https://shop.example/pay?order={order_id}',
    SECKILL_SIGN_IN_URL: 'https://shop.example/login?sale={voucher_id}',
    SECKILL_WEBHOOK_URLS: `http://127.0.0.1:${/** @type {import('node:net').AddressInfo} */ (shop.address()).port}/`,
    SECKILL_WEBHOOK_SECRETS: `whsec_${btoa(randomUUID())}`,
  },
});
const ended = once(up, 'exit');
process.on('exit', () => up.kill());
after(async () => {
  up.kill();
  await ended;
  await rm(dir, { recursive: true });
});

/** @type {string} What `seckillctl up` has told its user. */
export const printed = await new Promise((resolve, reject) => {
  let text = '';
  up.stdout.on('data', (chunk) => {
    text += chunk;
    if (text.includes('Ctrl-C')) resolve(text);
  });
  ended.then(() => reject(new Error('the stack did not start')));
});

/**
 * @type {{
 *   gateway_addr: string,
 *   redis_addr: string,
 *   keys: Record<'admin' | 'backend' | 'viewer' | 'till', string>,
 *   pids: Record<'order-svc-1', number>,
 * }}
 */
const info = JSON.parse(await readFile(join(dir, 'stack.json'), 'utf8'));
export const { keys } = info;
export const site = `http://${info.gateway_addr}`;

/** @param {string[]} args */
export const seckillctl = async (...args) => (await promisify(execFile)(command, [...args, `--dir=${dir}`])).stdout.trim();

/**
 * Ends a buyer's sign-in, as the shop's login does.
 * @param {string} token
 */
export async function endToken(token) {
  const [host, port] = info.redis_addr.split(':');
  const redis = connect(Number(port), host);
  redis.write(`DEL login:token:${token}\r\n`);
  assert.equal(String(await once(redis, 'data')), ':1\r\n');
  redis.end();
}

/** @param {() => Promise<unknown>} meanwhile */
export async function whileOrderServiceIsSilent(meanwhile) {
  process.kill(info.pids['order-svc-1'], 'SIGSTOP');
  await meanwhile().finally(() => process.kill(info.pids['order-svc-1'], 'SIGCONT'));
}

/**
 * Calls as an admin, and requires success.
 * @template Reply
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<Reply>}
 */
export async function api(method, path, body) {
  const response = await fetch(`${site}/v1${path}`, {
    method,
    headers: { Authorization: `Bearer ${keys.admin}` },
    body: JSON.stringify(body),
  });
  const reply = await response.json();
  assert.ok(response.ok, JSON.stringify(reply));
  return reply;
}

/** @param {number} seconds */
export const fromNow = (seconds) => new Date(Date.now() + 1000 * seconds).toISOString();

/** @param {Promise<{voucher: Voucher}>} reply */
const voucherOf = async (reply) => (await reply).voucher;
/** @param {Promise<OrderReply>} reply */
const orderOf = async (reply) => (await reply).order;

/** @param {Partial<Voucher>} terms */
export const newSale = (terms = {}) =>
  voucherOf(
    api('POST', '/vouchers', {
      title: 'Brunch for two',
      subtitle: 'Weekends at the harbour café',
      rules: 'Dine-in only. Book a day ahead.',
      shop_id: '1',
      currency: 'EUR',
      pay_value: '1999',
      actual_value: '4500',
      total_stock: '50',
      end_time: fromNow(7200),
      ...terms,
    }),
  );

/** @param {Int64} id */
export const saleNow = (id) => voucherOf(api('GET', `/vouchers/${id}`));

/** @param {Order} order */
export const orderNow = ({ id }) => orderOf(api('GET', `/orders/${id}`));

/** @param {Pick<Voucher, 'id'>} sale */
export const ordersOf = async ({ id }) => /** @type {OrderPage} */ (await api('GET', `/orders?voucher_id=${id}`)).orders;

export const newUser = () => `user-${randomUUID().slice(0, 8)}`;

/** @param {Voucher} sale */
export const place = ({ id }, user_id = newUser(), quantity = 1) => orderOf(api('POST', `/vouchers/${id}/orders`, { user_id, quantity }));

/** @param {Order} order */
export const pay = ({ id }) => orderOf(api('POST', `/orders/${id}/pay`, { pay_type: 'PAY_TYPE_CARD', payment_ref: `charge-${id}` }));

/** @param {Order} order */
export const refund = ({ id }) => orderOf(api('POST', `/orders/${id}/refund`, { request_id: 'chargeback' }));

/** @param {Order} order */
export const redeem = ({ id }) => orderOf(api('POST', `/orders/${id}/redeem`, { request_id: 'other-till' }));

/** @param {Voucher} sale @param {string} user_id */
export const enqueue = ({ id }, user_id, quantity = 1) => api('POST', `/vouchers/${id}/waitlist`, { user_id, quantity });

/** @param {Pick<Voucher, 'id'>} sale @param {Partial<Voucher>} terms */
export const edit = ({ id }, terms) => api('PATCH', `/vouchers/${id}`, terms);

/** @param {Pick<Voucher, 'id'>} sale */
export const cancelSale = ({ id }) => api('POST', `/vouchers/${id}/cancel`, { request_id: 'recall' });

/** @param {Pick<Voucher, 'id'>} sale @param {string} user */
export const revoke = ({ id }, user) => api('POST', `/vouchers/${id}/revoke`, { user_ids: [user] });

/** @param {Partial<Voucher>} terms */
export const paidOrder = async (terms = {}, quantity = 1) => pay(await place(await newSale(terms), newUser(), quantity));
