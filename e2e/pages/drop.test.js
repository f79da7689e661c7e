import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, confirm, inspect, newTab, phone, sees, seesHeading, seesNo } from './support/browser.js';
import { newBuyer } from './support/buyer.js';
import { loseReplies } from './support/network.js';
import { api, cancelSale, edit, fromNow, newSale, ordersOf, place, site } from './support/stack.js';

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
  await page.clock.setSystemTime(Date.now() + 2 * 86_400_000); // as when a phone corrects its clock
  await page.getByLabel('Quantity').fill('9');
  assert.ok(await button(page, 'Not open yet').isDisabled());
  await inspect(page, 'drop-countdown');

  await edit(sale, { begin_time: fromNow(1) });
  await button(page, 'Buy now').click();
  await sees(page, 'from 1 to 4');
  await place(sale);
  await sees(page, '49 of 50 left');
  await page.getByLabel('Quantity').fill('３');
  await sees(page, 'Total€59.97');
  await page.keyboard.press('Enter');
  const link = await page.getByRole('link', { name: 'Pay €59.97' }).getAttribute('href');
  assert.equal(link, `https://shop.example/pay?order=${(await ordersOf(sale))[0].id}`);
  assert.equal(await page.locator(':focus').textContent(), 'Reserved for you');
  await inspect(page, 'drop-unpaid');

  await confirm(page, 'Cancel order');
  await seesHeading(page, 'Order cancelled');
  await edit(sale, { paused: true });
  await button(page, 'Paused for now').waitFor();
  await cancelSale(sale);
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

  await button(page, 'Buy more').dblclick();
  await button(page, 'Buy now').click({ trial: true });
  assert.equal(bodies.size, 1, 'the second tap has bought');
  await button(page, 'Buy now').click();
  await page.getByRole('img').nth(1).waitFor();
  assert.equal((await ordersOf(sale)).length, 2);
});

test('drop: a refusal goes when its reason does', async (t) => {
  const { page, visit } = await newBuyer(t);
  const sale = await newSale({ total_stock: '3', max_quantity: 3 });
  await visit(sale);
  await page.getByLabel('Quantity').fill('3');
  await place(sale);
  await button(page, 'Buy now').click();
  await sees(page, 'Left now: 2');
  await api('POST', `/vouchers/${sale.id}/adjust`, { delta: 5, request_id: `more-${sale.id}` });
  await seesNo(page, 'Left now');
});

test('drop: a visitor is told the state of the sale before being asked to sign in', async (t) => {
  const [page, sale] = [await newTab(t, phone), await newSale({ paused: true })];
  await page.goto(`${site}/drop/${sale.id}`);
  await button(page, 'Paused for now').waitFor();
  await edit(sale, { paused: false });
  await sees(page, 'Sign in to take part');
  await edit(sale, { end_time: fromNow(0) });
  await button(page, 'This sale has ended').waitFor();
  await cancelSale(sale);
  await button(page, 'This sale was cancelled').waitFor();
  await seesNo(page, 'Sign in to take part');
  await inspect(page, 'drop-cancelled');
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
  await sees(page, 'Your sign-in has run out');
  await page.reload();
  await seesHeading(page, 'There is no such sale');
  await inspect(page, 'drop-missing');
  await edit(sale, { hidden: false });
  await page.getByRole('link', { name: 'Sign in' }).waitFor();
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
