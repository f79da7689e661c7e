// The console acts on what it has shown, and says only what is so.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, confirm, inspect, sees, seesHeading, seesNo } from './support/browser.js';
import { field, go, openConsole } from './support/console.js';
import { slowDown } from './support/network.js';
import {
  api,
  enqueue,
  fromNow,
  newSale,
  newUser,
  orderNow,
  ordersOf,
  paidOrder,
  pay,
  place,
  redeem,
  saleNow,
  whileOrderServiceIsSilent,
} from './support/stack.js';

test('console: a sale is cancelled only for the sum that was shown', async (t) => {
  const sale = await newSale();
  await pay(await place(sale));
  const page = await openConsole(t, `/sales/${sale.id}`);
  await slowDown(page);
  await confirm(page, 'Cancel sale', async (dialog) => {
    await sees(page, 'must send back €19.99');
    await pay(await place(sale));
    await dialog.getByRole('textbox').fill(sale.id);
    await page.keyboard.press('Enter');
    await sees(page, 'nothing was done');
    await sees(page, 'must send back €39.98');
    assert.equal((await saleNow(sale.id)).state, 'VOUCHER_STATE_ON_SALE');
  });
  assert.equal((await saleNow(sale.id)).state, 'VOUCHER_STATE_CANCELLED');
});

test('console: an order that was redeemed under an open question is not refunded by it', async (t) => {
  const order = await paidOrder();
  const page = await openConsole(t, `/orders/${order.id}`);
  await confirm(page, 'Refund', async (dialog) => {
    await sees(page, '1 unit will return');
    await redeem(order);
    await dialog.getByLabel('Reason').press('Enter');
    await sees(page, 'what was redeemed is not sold again');
    assert.equal((await orderNow(order)).status, 'ORDER_STATUS_REDEEMED');
  });
  assert.equal((await orderNow(order)).status, 'ORDER_STATUS_REFUNDED');
});

test('console: a queue shows what became of each offer, and a user can be found and removed', async (t) => {
  const sale = await newSale({ admission: 'ADMISSION_WAITLIST', total_stock: '0', offer_window: '600s' });
  const users = Array.from({ length: 4 }, newUser);
  for (const user of users) await enqueue(sale, user);
  await api('POST', `/vouchers/${sale.id}/adjust`, { delta: 2, request_id: `more-${sale.id}` });
  const page = await openConsole(t, `/sales/${sale.id}/queue`);
  const row = (/** @type {string} */ user) => page.getByRole('row').filter({ hasText: user });
  await sees(page, 'Offers made2');
  const offers = await ordersOf(sale);
  await pay(offers[0]);
  await api('POST', `/orders/${offers[1].id}/cancel`, {});
  await row(offers[0].user_id).getByText('Paid').waitFor();
  await row(offers[1].user_id).getByText('Cancelled').waitFor();
  await row(users[2]).getByText('Offered').waitFor();
  await inspect(page, 'console-queue');

  await page.getByLabel('Find a user in the queue').fill(`'${users[3]}`); // as an export writes it
  await page.keyboard.press('Enter');
  await seesNo(page, users[2]);
  await confirm(page, 'Remove');
  await row(users[3]).getByText('Left').waitFor();
  await go(page, `/sales/${sale.id}`);
  await sees(page, 'Time to take an offer10m');
  await sees(page, '1 cancelled or expired');
  await confirm(page, 'Extend deadlines');
  await sees(page, 'No order expires before');
});

test('console: a sale can be paused while order-svc is silent', async (t) => {
  const [page, sale] = [await openConsole(t, '/sales'), await newSale()];
  await whileOrderServiceIsSilent(async () => {
    await go(page, `/sales/${sale.id}`);
    await page.reload();
    await confirm(page, 'Pause');
    await button(page, 'Resume').waitFor();
  });
  await button(page, 'Export').waitFor();
});

test('console: a form outlasts a reload, and refuses what would not work in its own words and zone', async (t) => {
  const page = await openConsole(t, '/sales/new');
  const typed = { Title: 'Ferry', Currency: 'XCG', Price: '5', Units: '9', Opens: '2099-01-02T09:00', Ends: '2099-01-02T08:00' };
  for (const [label, text] of Object.entries(typed)) await field(page, label).fill(text);
  await page.reload();
  await button(page, 'Create the sale').click();
  assert.equal(await page.locator(':focus').getAttribute('name'), 'shop_id');
  await page.keyboard.type('1\n');
  await sees(page, /“Ends” must be after “Opens”.*09:00/);
  await field(page, 'Ends').fill('2099-01-02T10:00');
  await button(page, 'Create the sale').click();
  await seesHeading(page, 'Ferry');
  const sale = await saleNow(page.url().replace(/.*\//, ''));
  assert.deepEqual([sale.currency, sale.pay_value], ['XCG', '500']);

  await page.getByRole('link', { name: 'Edit' }).click();
  await field(page, 'Most in one order').fill('3');
  await button(page, 'Save').click();
  await sees(page, '“Most for each buyer” is 1');
});

test('console: a restock of an ended sale promises no sale', async (t) => {
  const sale = await newSale({ begin_time: fromNow(-60), end_time: fromNow(-30) });
  const page = await openConsole(t, `/sales/${sale.id}`);
  await button(page, 'Restock').click();
  await page.getByLabel('Units to add').fill('5');
  await sees(page, 'It has ended, so the new ones are not sold');
});

test('console: the next page opens at its top, and leads back', async (t) => {
  const sale = await newSale({ total_stock: '120' });
  const oldest = await place(sale);
  await Promise.all(Array.from({ length: 99 }, () => place(sale)));
  const page = await openConsole(t, `/sales/${sale.id}/orders`);
  await page.getByRole('link', { name: 'Next page' }).click();
  await sees(page, oldest.user_id);
  assert.equal(await page.evaluate(() => scrollY), 0);
  await page.getByRole('link', { name: 'Previous page' }).click();
  await seesNo(page, oldest.user_id);
});
