import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { button, confirm, desktop, inspect, newTab, sees, seesHeading } from './support/browser.js';
import { field, go, openConsole } from './support/console.js';
import { loseReplies } from './support/network.js';
import {
  api,
  endpoint,
  fromNow,
  keys,
  newSale,
  newUser,
  orderNow,
  paidOrder,
  pay,
  place,
  saleNow,
  seckillctl,
  site,
} from './support/stack.js';

test('console: creates a sale in its own units and zone, and edits it', async (t) => {
  const page = await openConsole(t, '/sales');
  await page.getByRole('link', { name: 'New sale' }).click();
  await field(page, 'These times are in').selectOption('Asia/Shanghai');
  const typed = {
    Title: '<i>Tea</i>',
    Shop: '1',
    Currency: 'eur',
    Price: '1,999',
    Units: '1.000',
    'Time to pay': '1h 30m',
    Ends: '2099-01-02T08:00',
    'Valid until': '2099-06-01T00:00',
  };
  for (const [label, text] of Object.entries(typed)) await field(page, label).fill(text);
  await button(page, 'Create the sale').click();
  await sees(page, 'Price could be read in two ways');
  await inspect(page, 'console-form');
  await page.keyboard.press('ControlOrMeta+A');
  await page.keyboard.type('19,99\n');
  await seesHeading(page, '<i>Tea</i>');
  await sees(page, 'Jan 2, 2099, 01:00 GMT+1');
  const sale = await saleNow(page.url().replace(/.*\//, ''));
  assert.deepEqual([sale.pay_value, sale.currency, sale.total_stock, sale.payment_window], ['1999', 'EUR', '1000', '5400s']);

  await place(sale);
  await page.getByRole('link', { name: 'Edit' }).click();
  await field(page, 'Price').fill('25');
  await button(page, 'Save').click();
  await page.getByRole('alert').filter({ hasText: /price/i }).waitFor();
  await api('PATCH', `/vouchers/${sale.id}`, { subtitle: 'A colleague’s change' });
  await field(page, 'Price').fill('19.99');
  await field(page, 'Title').fill('Green tea');
  await field(page, 'Valid until').fill('');
  await field(page, 'These times are in').selectOption('UTC');
  await button(page, 'Save').click();
  await seesHeading(page, 'Green tea');
  const edited = await saleNow(sale.id);
  assert.deepEqual(
    [edited.subtitle, edited.begin_time, edited.end_time, edited.redeem_end_time],
    ['A colleague’s change', sale.begin_time, '2099-01-02T00:00:00Z', undefined],
  );
});

test('console: pauses, restocks, extends, exports, audits and cancels a sale', async (t) => {
  const sale = await newSale();
  const [unpaid, paid] = [await place(sale, '=1+1;=2'), await pay(await place(sale))];
  const page = await openConsole(t, `/sales/${sale.id}`);
  await confirm(page, 'Pause');
  assert.ok((await saleNow(sale.id)).paused);
  await confirm(page, 'Resume');

  const { mend } = await loseReplies(page, `/v1/vouchers/${sale.id}/adjust`);
  await confirm(page, 'Restock', async (dialog) => {
    await dialog.getByLabel('Units to add').fill('1,000');
    await sees(page, 'will have 1,050');
    await page.keyboard.press('Enter');
    await sees(page, 'safe to press again');
    await inspect(page, 'console-dialog');
    mend();
  });
  assert.equal((await saleNow(sale.id)).total_stock, '1050');

  await confirm(page, 'Extend deadlines');
  assert.ok(Date.parse((await orderNow(unpaid)).pay_deadline) > Date.parse(fromNow(3000)));

  const [download] = await Promise.all([page.waitForEvent('download'), confirm(page, 'Export')]);
  const cells = (/** @type {string} */ csv) => csv.replaceAll('"', '').trim().split(/\r?\n/);
  assert.deepEqual(
    cells(await readFile(await download.path(), 'utf8')),
    cells(await seckillctl('order', 'export', `--voucher=${sale.id}`)),
  );

  await page.getByRole('link', { name: 'Audit' }).click();
  await sees(page, 'Stock, ledger, orders and money agree');
  await sees(page, '+1,000');
  await inspect(page, 'console-audit');

  await page.getByLabel('This sale').getByRole('link', { name: 'Orders' }).click();
  await page.getByRole('link', { name: 'Paid 1', exact: true }).waitFor();
  await inspect(page, 'console-orders');
  await confirm(page, 'Cancel sale', async (dialog) => {
    await sees(page, /cancels 1 unpaid order and refunds 1 paid order.*€19\.99/);
    await dialog.getByRole('textbox').fill('yes');
    await page.keyboard.press('Enter');
    await sees(page, 'This sale’s number is');
    await dialog.getByRole('textbox').fill(sale.id);
  });
  await page.getByRole('link', { name: 'Refunded 1' }).waitFor();
  assert.equal((await orderNow(paid)).status, 'ORDER_STATUS_REFUNDED');
});

test('console: finds an order by anything, and acts on it', async (t) => {
  const [page, order] = [await openConsole(t, '/sales'), await paidOrder()];
  await inspect(page, 'console-sales');
  /** @param {string} text */
  const find = async (text) => {
    await page.getByRole('searchbox').fill(text);
    await page.keyboard.press('Enter');
  };
  for (const text of [` '${order.id}`, order.user_id, order.payment_ref, order.redeem_code, order.redeem_code.toLowerCase()]) {
    await find('nobody');
    await sees(page, 'No order has “nobody”');
    await find(text);
    await seesHeading(page, `Order ${order.id}`);
  }
  for (const action of ['Redeem', 'Undo redemption', 'Refund']) await confirm(page, action);
  await page.getByRole('listitem').nth(4).waitFor();
  assert.deepEqual(await page.locator('.history b').allTextContents(), ['Placed', 'Paid', 'Redeemed', 'Redemption undone', 'Refunded']);

  const unpaid = await place(await newSale());
  await go(page, `/orders/${unpaid.id}`);
  await confirm(page, 'Extend deadline');
  await confirm(page, 'Cancel order');
  const cancelled = await orderNow(unpaid);
  assert.deepEqual([cancelled.status, cancelled.version], ['ORDER_STATUS_CANCELLED', 3]);
});

test('console: decides refund requests', async (t) => {
  const [page, order] = [await openConsole(t, '/sales'), await paidOrder()];
  for (const [decision, status] of [
    ['Deny refund', 'ORDER_STATUS_PAID'],
    ['Approve refund', 'ORDER_STATUS_REFUNDED'],
  ]) {
    await api('POST', `/orders/${order.id}/request-refund`, { request_id: decision, reason: 'We cannot come <that day>' });
    await page.getByRole('link', { name: 'Refunds' }).click();
    await sees(page, 'We cannot come <that day>');
    if (decision === 'Deny refund') await inspect(page, 'console-refunds');
    await confirm(page, decision);
    await sees(page, 'No request is waiting');
    assert.equal((await orderNow(order)).status, status);
    await page.getByRole('link', { name: 'Sales' }).click();
  }
});

test('console: holds a draw', async (t) => {
  const page = await openConsole(t, '/sales');
  const sale = await newSale({
    admission: 'ADMISSION_DRAW',
    total_stock: '1',
    begin_time: fromNow(2),
    draw_source: 'Saturday’s lottery numbers',
  });
  await Promise.all([1, 2, 3].map(() => api('POST', `/vouchers/${sale.id}/waitlist`, { user_id: newUser() })));
  await go(page, `/sales/${sale.id}/queue`);
  await confirm(page, 'Hold the draw', (dialog) => dialog.getByLabel('Public value').fill('4 8 15 '));
  await page.getByRole('row').nth(1).getByText('Offered').waitFor();
  await sees(page, 'Public value4 8 15');
  await inspect(page, 'console-draw');
});

test('console: shows a webhook that is gone, and brings it back', async (t) => {
  await paidOrder();
  const page = await openConsole(t, '/webhooks');
  await sees(page, 'StateGone');
  await inspect(page, 'console-webhooks');
  endpoint.status = 200;
  await confirm(page, 'Send again');
  await sees(page, 'StateDelivering');
});

test('console: a viewer has no buttons and no codes, and a backend only those of orders', async (t) => {
  const order = await paidOrder();
  const page = await openConsole(t, '/sales', keys.viewer);
  for (const [path, landmark] of [
    ['/sales', 'All'],
    [`/sales/${order.voucher_id}`, 'Units left'],
    [`/orders/${order.id}`, order.payment_ref],
    ['/webhooks', 'Events waiting'],
    ['/sales/new', 'Only an admin’s key'],
  ]) {
    await go(page, path);
    await sees(page, landmark);
    assert.deepEqual(await page.locator('main :is(button, .heading .button)').allTextContents(), [], path);
    assert.ok(!(await page.content()).includes(order.redeem_code), path);
  }
  const backend = await openConsole(t, `/sales/${order.voucher_id}`, keys.backend);
  await sees(backend, 'Units left');
  assert.deepEqual(await backend.locator('main button').allTextContents(), ['Extend deadlines', 'Export']);
});

test('console: refuses other keys, and says when its figures are stale', async (t) => {
  const page = await newTab(t, desktop);
  await page.goto(`${site}/console/#key=${await seckillctl('token', newUser())}`);
  await sees(page, 'This key is not an admin’s');
  await page.getByLabel('Key').fill(keys.admin);
  await page.keyboard.press('Enter');
  await seesHeading(page, 'Sales');
  await page.context().setOffline(true);
  await sees(page, 'These figures are not current');
  await page.context().setOffline(false);
  await page.getByText('These figures are not current').waitFor({ state: 'detached' });
  await go(page, '/sales/999999');
  await seesHeading(page, 'This cannot be shown');
  await button(page, 'Sign out').click();
  await seesHeading(page, 'Seckill console');
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
});
