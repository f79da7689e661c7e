// The drop page, while its buyer's order changes elsewhere.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, inspect, sees, seesHeading, seesNo } from './support/browser.js';
import { newBuyer } from './support/buyer.js';
import { slowDown } from './support/network.js';
import { api, edit, endToken, fromNow, newSale, pay, place, redeem, revoke, whileOrderServiceIsSilent } from './support/stack.js';

test('order: two tabs on a slow network follow it from purchase to use, and ask for nothing meanwhile', async (t) => {
  const [{ page, user, visit }, sale] = [await newBuyer(t), await newSale()];
  const tabs = [page, await page.context().newPage()];
  await place(await newSale(), user);
  for (const tab of tabs) {
    await slowDown(tab);
    await visit(sale, tab);
    await button(tab, 'Buy now').waitFor();
  }
  /** @type {string[]} */
  const asked = [];
  page.context().on('request', (request) => request.url().includes('/v1/') && asked.push(request.url()));
  const bothSee = (/** @type {string} */ heading) => Promise.all(tabs.map((tab) => seesHeading(tab, heading)));

  await pay(await place(sale));
  const order = await place(sale, user);
  await bothSee('Reserved for you');
  await pay(order);
  await bothSee('It’s yours');
  await redeem(order);
  await bothSee('Used');
  await seesNo(page, 'Show this code');
  assert.equal(await page.locator('.own').count(), 1, 'it shows an order of another sale, or of another buyer');
  assert.deepEqual(asked, []);
  await inspect(page, 'drop-used');
});

test('order: a late payment’s replacement takes the place of "Buy now"', async (t) => {
  const [{ page, user, visit }, sale] = [await newBuyer(t), await newSale({ payment_window: '0.1s' })];
  const late = await place(sale, user);
  await visit(sale);
  await seesHeading(page, 'The time to pay ran out');
  await button(page, 'Buy now').waitFor();
  await inspect(page, 'drop-expired');
  await edit(sale, { payment_window: '600s' });
  await api('POST', `/orders/${late.id}/pay`, { pay_type: 'PAY_TYPE_CARD', payment_ref: `late-${late.id}`, reacquire: true });
  await seesHeading(page, 'It’s yours');
  await seesNo(page, 'Buy now');
});

test('order: it is no longer shown once the sign-in has run out', async (t) => {
  const [{ page, user, token, visit }, sale] = [await newBuyer(t), await newSale()];
  await place(sale, user);
  await visit(sale);
  await sees(page, 'Pay €19.99');
  await endToken(token);
  await sees(page, 'Your sign-in has run out');
  assert.doesNotMatch(String(await page.locator('main').textContent()), /Pay €|Reserved for you/);
  await inspect(page, 'drop-signed-out');
});

test('order: it is not shown as current while order-svc is silent', async (t) => {
  const [{ page, user, visit }, sale] = [await newBuyer(t), await newSale()];
  const order = await place(sale, user);
  await page.clock.install();
  await visit(sale);
  await sees(page, 'Pay €19.99');
  await whileOrderServiceIsSilent(async () => {
    await page.clock.fastForward(21_000);
    await seesHeading(page, 'Not up to date');
    await seesNo(page, 'Pay €19.99');
    await inspect(page, 'drop-stale');
  });
  await pay(order);
  await seesHeading(page, 'It’s yours');
});

test('order: it keeps its code and its terms when the sale is edited or hidden', async (t) => {
  const [{ page, user, visit }, sale] = [await newBuyer(t), await newSale()];
  const order = await pay(await place(sale, user));
  await visit(sale);
  await seesHeading(page, 'It’s yours');
  await edit(sale, { title: 'Brunch for one', actual_value: '2500', rules: 'Mondays only.' });
  await seesHeading(page, 'Brunch for one');
  assert.doesNotMatch(String(await page.locator('main').textContent()), /€25\.00|Mondays/);
  await edit(sale, { hidden: true });
  await seesHeading(page, 'Your orders');
  await page.reload();
  for (const text of [order.redeem_code, 'Brunch for two', '€45.00', 'Dine-in only']) await sees(page, text);
});

test('order: its code goes when it lapses, and comes back when the shop gives more time', async (t) => {
  const { page, user, visit } = await newBuyer(t);
  const sale = await newSale({ redeem_end_time: fromNow(2), payment_not_needed: true });
  const order = await place(sale, user);
  await visit(sale);
  await seesHeading(page, 'No longer valid');
  await seesNo(page, order.redeem_code);
  await edit(sale, { redeem_end_time: fromNow(3600) });
  await sees(page, order.redeem_code);
});

test('order: a revoked buyer is told so, and is not asked to buy', async (t) => {
  const [{ page, user, visit }, sale] = [await newBuyer(t), await newSale()];
  const order = await pay(await place(sale, user));
  await visit(sale);
  await sees(page, order.redeem_code);
  await revoke(sale, user);
  await seesHeading(page, 'The shop withdrew your order');
  assert.ok(await button(page, 'You cannot take part').isDisabled());
  await seesNo(page, order.redeem_code);
});
