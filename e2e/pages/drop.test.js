import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, confirm, insecureSite, inspect, newTab, phone, sees, seesHeading } from './support/browser.js';
import { loseReplies } from './support/network.js';
import { api, fromNow, newSale, newUser, ordersOf, place, seckillctl, site } from './support/stack.js';

/** @import {TestContext} from 'node:test' */

/** @param {TestContext} t */
async function newBuyer(t, locale = 'en-US') {
  const [page, user] = [await newTab(t, { ...phone, locale }), newUser()];
  const token = await seckillctl('token', user);
  return { page, user, visit: (/** @type {Voucher} */ sale) => page.goto(`${insecureSite}/drop/${sale.id}#token=${token}`) };
}

test('drop: counts down on the server’s clock, and sells several units', async (t) => {
  const { page, visit } = await newBuyer(t);
  const sale = await newSale({ begin_time: fromNow(1800), max_quantity: 4 });
  await page.clock.setSystemTime(Date.now() + 86_400_000);
  await visit(sale);
  await page
    .getByRole('timer')
    .filter({ hasText: /Opens in\s*00 hours (29|30) min/ })
    .waitFor();
  assert.ok(await button(page, 'Not open yet').isDisabled());
  await page.getByLabel('Quantity').fill('9');
  await inspect(page, 'drop-countdown');

  await api('PATCH', `/vouchers/${sale.id}`, { begin_time: fromNow(1) });
  await button(page, 'Buy now').click();
  await sees(page, 'from 1 to 4');
  await place(sale);
  await sees(page, '49 of 50 left');
  await page.getByLabel('Quantity').fill('３');
  await page.keyboard.press('Enter');
  const link = await page.getByRole('link', { name: 'Pay €59.97' }).getAttribute('href');
  assert.equal(link, `https://shop.example/pay?order=${(await ordersOf(sale))[0].id}`);
  assert.equal(await page.locator(':focus').textContent(), 'Reserved for you');
  await inspect(page, 'drop-unpaid');

  await confirm(page, 'Cancel order');
  await seesHeading(page, 'Order cancelled');
  await api('PATCH', `/vouchers/${sale.id}`, { paused: true });
  await button(page, 'Paused for now').waitFor();
  await api('POST', `/vouchers/${sale.id}/cancel`, { request_id: 'recall' });
  await button(page, 'This sale was cancelled').waitFor();
});

test('drop: a double click, a lost reply and a reload buy once', async (t) => {
  const { page, visit } = await newBuyer(t);
  const sale = await newSale({ per_user_limit: 5, payment_not_needed: true });
  const { bodies, mend } = await loseReplies(page, `/v1/vouchers/${sale.id}/orders`);
  await visit(sale);
  await button(page, 'Buy now').dblclick();
  await sees(page, 'Still trying');
  await page.reload();
  await sees(page, 'Still trying');
  mend();
  await button(page, 'Buy more').waitFor();
  await seesHeading(page, 'It’s yours');
  assert.equal(bodies.size, 1);
  assert.equal((await ordersOf(sale)).length, 1);

  await button(page, 'Buy more').click();
  await button(page, 'Buy now').click();
  await page.getByRole('img').nth(1).waitFor();
  assert.equal((await ordersOf(sale)).length, 2);
});

test('drop: a retry waits as long as the server says', async (t) => {
  const { page, visit } = await newBuyer(t);
  /** @type {number[]} */
  const tries = [];
  await page.route('**/vouchers/*/orders', (route) =>
    tries.push(performance.now()) > 1
      ? route.continue()
      : route.fulfill({ status: 429, headers: { 'Retry-After': '2' }, json: { error: { reason: 'RATE_LIMITED', message: '' } } }),
  );
  await visit(await newSale());
  await button(page, 'Buy now').click();
  await seesHeading(page, 'Reserved for you');
  assert.ok(tries[1] - tries[0] >= 2000, `it waited ${tries[1] - tries[0]} ms`);
});

test('drop: a place in the waiting list becomes an offer, which expires', async (t) => {
  const { page, visit } = await newBuyer(t);
  const sale = await newSale({ admission: 'ADMISSION_WAITLIST', total_stock: '1', offer_window: '600s' });
  const first = await place(sale);
  await visit(sale);
  await button(page, 'Join the waiting list').click();
  await seesHeading(page, 'You’re on the waiting list');
  await confirm(page, 'Give up my place');
  await button(page, 'Join the waiting list').click();
  await sees(page, 'Your ticket2');
  await inspect(page, 'drop-waiting');

  await api('POST', `/orders/${first.id}/cancel`, {});
  await page.getByRole('link', { name: 'Pay €19.99' }).waitFor();
  await seesHeading(page, 'It’s your turn');

  await api('PATCH', `/vouchers/${sale.id}`, { payment_window: '0.2s' });
  await confirm(page, 'Cancel order');
  await button(page, 'Buy now').click();
  await seesHeading(page, 'The time to pay ran out');
});

test('drop: a draw tells its winner and its loser, who checks it', async (t) => {
  const buyers = [await newBuyer(t), await newBuyer(t)];
  const sale = await newSale({
    admission: 'ADMISSION_DRAW',
    total_stock: '1',
    begin_time: fromNow(3600),
    draw_source: 'Saturday’s lottery numbers',
  });
  await buyers[0].visit(sale);
  await button(buyers[0].page, 'Enter the draw').click();
  await seesHeading(buyers[0].page, 'You’re in the draw');
  await inspect(buyers[0].page, 'drop-entered');

  // A draw's time is fixed by its first entrant, so this one is short. The pages must only see it before it is held.
  const short = await newSale({ admission: 'ADMISSION_DRAW', total_stock: '1', begin_time: fromNow(2), draw_source: sale.draw_source });
  await Promise.all(buyers.map(({ user }) => api('POST', `/vouchers/${short.id}/waitlist`, { user_id: user })));
  for (const { visit } of buyers) await visit(short);
  for (const { page } of buyers) await seesHeading(page, 'Waiting for the draw');
  await api('POST', `/vouchers/${short.id}/draw/hold`, { public_value: '4 8 15 – 十六' });
  /** @type {{entries: WaitlistEntry[]}} */
  const { entries } = await api('GET', `/vouchers/${short.id}/waitlist`);
  const [winner, loser] = (entries[0].user_id === buyers[0].user ? buyers : buyers.toReversed()).map(({ page }) => page);
  await seesHeading(winner, 'You won the draw');
  await seesHeading(loser, 'Not this time');
  assert.equal(await loser.evaluate(() => isSecureContext), false);
  await button(loser, 'Check the draw').click();
  await sees(loser, /The draw checks out.*rank 2\./);
  await inspect(loser, 'drop-lost');

  /** @type {{draw: Draw}} */
  const { draw } = await api('GET', `/vouchers/${short.id}/draw`);
  for (const [lie, finding] of /** @type {const} */ ([
    [
      { seed: '5e'.repeat(32), commitment: '8414cd6b08e92be7f34132d9f8fabaa0cf0f072bab807b434e7ff02efc918a1e' },
      'not the one that you were shown',
    ],
    [{ seed: '5e'.repeat(32) }, 'the seed does not fit'],
    [{ entrants: '1000000' }, 'not the rank that you were told'],
  ])) {
    await loser.route('**/draw', (route) => route.fulfill({ json: { draw: { ...draw, ...lie } } }));
    await loser.reload();
    await button(loser, 'Check the draw').click();
    if ('entrants' in lie) await loser.locator('progress[aria-label="Checking the draw"]:not([value="0"])').waitFor(); // it draws meanwhile
    await sees(loser, finding);
  }
});

test('drop: a visitor sees the offer as text, in under 60 kB', async (t) => {
  const page = await newTab(t, phone);
  const title = '<img src=x onerror=alert(1)> & <b>tea</b>';
  const sale = await newSale({ title, currency: 'IDR', pay_value: '9007199254740993' });
  /** @type {Promise<{responseBodySize: number}>[]} */
  const sizes = [];
  page.on('request', (request) => request.url().includes('/v1/') || sizes.push(request.sizes()));
  await page.goto(`${site}/drop/${sale.id}/`);
  await seesHeading(page, title);
  await sees(page, /IDR\s90,071,992,547,409\.93/);
  assert.equal(await page.getByRole('link', { name: 'Sign in' }).getAttribute('href'), `https://shop.example/login?sale=${sale.id}`);
  const total = (await Promise.all(sizes)).reduce((sum, size) => sum + size.responseBodySize, 0);
  t.diagnostic(`${total} bytes in ${sizes.length} requests`);
  assert.ok(total > 10_000 && total < 60_000, `${total} bytes`);
  await inspect(page, 'drop-visitor');
});

test('drop: says so when the token is old, the sale is hidden or the server is away', async (t) => {
  const [page, sale] = [await newTab(t, phone), await newSale({ hidden: true })];
  await page.route('**/v1/**', (route) => route.abort());
  await page.goto(`${site}/drop/${sale.id}#token=expired`);
  await sees(page, 'No connection');
  await page.unrouteAll();
  await seesHeading(page, 'There is no such sale');
  await inspect(page, 'drop-missing');
  await api('PATCH', `/vouchers/${sale.id}`, { hidden: false });
  await page.reload();
  await page.getByRole('link', { name: 'Sign in' }).waitFor();
  await page.goto(`${site}/drop/${sale.id}#token=expired`);
  await sees(page, 'Your sign-in has run out');
});

test('drop: speaks Chinese', async (t) => {
  const { page, visit } = await newBuyer(t, 'zh-CN');
  await visit(
    await newSale({
      title: '100 元火锅代金券',
      subtitle: '周一至周日通用',
      rules: '仅限堂食。',
      currency: 'CNY',
      pay_value: '8000',
      actual_value: '10000',
    }),
  );
  await button(page, '立即抢购').waitFor();
  await inspect(page, 'drop-chinese');
  await button(page, '立即抢购').click();
  await page.getByRole('link', { name: '去付款 ¥80.00' }).waitFor();
  assert.equal(await page.locator('html').getAttribute('lang'), 'zh-Hans');
});
