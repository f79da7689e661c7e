// Parts of an order, refunds and unmatched payments, on each page that shows them.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, confirm, inspect, newTab, phone, sees, seesHeading } from './support/browser.js';
import { newBuyer } from './support/buyer.js';
import { go, openConsole } from './support/console.js';
import { loseReplies } from './support/network.js';
import { api, edit, keys, newSale, newUser, orderNow, ordersOf, paidOrder, pay, place, site } from './support/stack.js';

/** @param {Order} order */
const refundsOf = async ({ id }) => /** @type {ListRefundsResponse} */ (await api('GET', `/refunds?order_id=${id}`)).refunds;

test('till: redeems some of an order’s units once, and says how many are left', async (t) => {
  const [page, order] = [await newTab(t, phone), await paidOrder({ max_quantity: 4 }, 4)];
  await page.goto(`${site}/till/#key=${keys.till}`);
  await page.getByRole('textbox').fill(order.redeem_code);
  await page.keyboard.press('Enter');
  await button(page, 'Just one').click();
  await sees(page, '€45.00');
  await loseReplies(page, '/v1/redeem', 1);
  await button(page, 'Redeem').click();
  await seesHeading(page, 'Valid');
  await sees(page, 'Unused: 3 of 4');
  assert.equal(await page.locator('.count').textContent(), '1 unit');

  await page.getByRole('checkbox').check();
  await page.keyboard.type(`${order.redeem_code}\n`);
  await seesHeading(page, 'Partly used');
  assert.equal((await orderNow(order)).unused_quantity, 3, 'a second scan does not take the rest unasked');
  await button(page, 'Fewer').click();
  await inspect(page, 'till-partly-used');
  await api('POST', `/orders/${order.id}/redeem`, { request_id: 'other-till', quantity: 2 });
  await button(page, 'Redeem').click();
  await sees(page, 'Unused: 1 of 4');
  await seesHeading(page, 'Partly used');
  await button(page, 'Redeem').click();
  await sees(page, 'Unused: 0 of 4');
  await seesHeading(page, 'Valid');
});

test('wallet: shows what was used and what goes back', async (t) => {
  const { page, user, openWallet } = await newBuyer(t);
  const order = await pay(await place(await newSale({ max_quantity: 4 }), user, 4));
  await api('POST', `/orders/${order.id}/redeem`, { request_id: 'lunch', quantity: 1 });
  await api('POST', `/orders/${order.id}/refund`, { request_id: 'sorry', quantity: 1 });
  await openWallet();
  await sees(page, order.redeem_code);
  assert.match(String(await page.locator('.facts').textContent()), /Left to use2 of 4Units used1 of 4.*Goes back to you1 of 4 · €19.99/);
  await inspect(page, 'wallet-in-parts');
  await confirm(page, 'Ask for a refund');
  await sees(page, '2 of 4 · €39.98');
});

test('console: refunds a part of an order, and lists the sum until it is marked sent', async (t) => {
  const order = await paidOrder({ max_quantity: 3 }, 3);
  const page = await openConsole(t, `/orders/${order.id}`);
  await confirm(page, 'Refund', async (dialog) => {
    await dialog.getByLabel('Units', { exact: true }).fill('1');
    await sees(page, 'must send back €19.99, and 1 unit will return');
    await dialog.getByLabel('Amount').fill('60');
    await sees(page, 'at most €59.97');
    await dialog.getByLabel('Amount').fill('12,50');
    await dialog.getByLabel('Keep the units off sale').check();
    await sees(page, 'must send back €12.50, and no unit is sold again');
    await inspect(page, 'console-refund');
  });
  await seesHeading(page, 'Refunds');
  await inspect(page, 'console-order-money');
  const [{ id }] = await refundsOf(order);

  await go(page, '/refunds/due');
  await button(page.getByRole('row').filter({ hasText: id }), 'Mark sent').click();
  await page.getByRole('dialog').getByRole('textbox').fill(' re_1 ');
  await page.keyboard.press('Enter');
  await page.getByRole('row').filter({ hasText: id }).waitFor({ state: 'hidden' });
  const [{ amount, state, provider_ref }] = await refundsOf(order);
  assert.deepEqual([amount, state, provider_ref], ['1250', 'REFUND_STATE_SENT', 're_1']);
});

test('console: a payment of another sum is accepted or sent back', async (t) => {
  const sale = await newSale();
  const [accepted, refused] = [await place(sale), await place(sale)];
  for (const { id } of [accepted, refused]) {
    await assert.rejects(api('POST', `/orders/${id}/pay`, { pay_type: 'PAY_TYPE_CARD', payment_ref: `<b>${id}`, amount: '1719' }));
  }
  const page = await openConsole(t, '/refunds/unmatched');
  await sees(page, `<b>${refused.id}`);
  await inspect(page, 'console-unmatched');
  await go(page, `/orders/${accepted.id}`);
  await seesHeading(page, `Order ${accepted.id}`);
  await confirm(page, 'Accept', () => sees(page, 'with a discount of €2.80'));
  assert.equal((await orderNow(accepted)).paid_amount, '1719');
  await go(page, `/orders/${refused.id}`);
  await seesHeading(page, `Order ${refused.id}`);
  await confirm(page, 'Send back');
  await sees(page, '€17.19 is on the list of refunds to send');
});

test('console: an order that expires under “Mark paid” is offered as a late payment', async (t) => {
  const sale = await newSale({ payment_window: '600s' });
  const page = await openConsole(t, '/sales');
  await edit(sale, { payment_window: '1s' });
  const order = await place(sale, newUser());
  await edit(sale, { payment_window: '600s' });
  const stale = (/** @type {import('playwright-core').Route} */ route) => route.fulfill({ json: { order } });
  await page.route(`**/v1/orders/${order.id}`, stale);
  await go(page, `/orders/${order.id}`);
  await confirm(page, 'Mark paid', async (dialog) => {
    await page.unroute(`**/v1/orders/${order.id}`, stale);
    await page.locator('.named .badge').filter({ hasText: 'Expired' }).waitFor();
    await dialog.getByRole('textbox').press('Enter');
    await sees(page, 'it is bought again if stock allows');
    assert.deepEqual(await refundsOf(order), []);
  });
  const [replacement] = await ordersOf(sale);
  assert.deepEqual([replacement.replaces_order_id, replacement.status], [order.id, 'ORDER_STATUS_PAID']);
});

test('console: nothing is owed for an order that needed no payment', async (t) => {
  const order = await place(await newSale({ payment_not_needed: true }));
  const page = await openConsole(t, `/orders/${order.id}`);
  await confirm(page, 'Refund', () => sees(page, 'Nothing was paid for it'));
  await sees(page, 'Nothing is owed');
});
