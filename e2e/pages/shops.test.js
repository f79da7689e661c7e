// A shop's own console, its keys and its statement, and the erasing of a user.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { button, confirm, inspect, newTab, phone, scan, sees, seesHeading } from './support/browser.js';
import { go, openConsole } from './support/console.js';
import { api, cancelSale, newSale, newUser, orderNow, pay, place, redeem } from './support/stack.js';

test('shops: an owner sees only their shop, enrols a till by its QR code, and revokes it', async (t) => {
  const shop_id = '4711';
  const [ours, theirs] = [await newSale({ shop_id, title: '=Our dumplings' }), await newSale({ title: 'A rival’s noodles' })];
  const [unpaid, used] = [await place(ours), await redeem(await pay(await place(ours)))];
  /** @type {CreateKeyResponse} */
  const { secret } = await api('POST', '/keys', { name: 'Owner', role: 'KEY_ROLE_ADMIN', shop_id });
  const page = await openConsole(t, '/sales', secret);
  await sees(page, ours.title);
  await sees(page, 'Admin of shop 4711');
  assert.equal(await page.getByText(/rival|Webhooks/).count(), 0);
  await go(page, `/sales/${theirs.id}`);
  await seesHeading(page, 'This cannot be shown');
  await go(page, `/orders/${unpaid.id}`);
  await button(page, 'Cancel order').waitFor();
  assert.equal(await button(page, 'Mark paid').count(), 0);

  await go(page, '/keys');
  await button(page, 'New key').click();
  await page.getByRole('textbox', { name: 'Name' }).fill('Front <till>');
  await button(page, 'Make the key').click();
  await seesHeading(page, 'The key of Front <till>');
  await inspect(page, 'console-enrol');
  const till = await newTab(t, phone);
  await till.goto(String(await scan(page)));
  await till.getByRole('button', { name: 'Sign out' }).waitFor();
  await button(page, 'Done').click();
  await page
    .getByRole('row', { name: /Front <till>/ })
    .getByRole('button', { name: 'Revoke' })
    .click();
  await page.getByRole('dialog').getByRole('button', { name: 'Revoke' }).click();
  await page.getByRole('row', { name: /Front <till>.*Revoked/ }).waitFor();
  await inspect(page, 'console-keys');

  await go(page, `/orders/${used.id}`);
  await sees(page, 'admin-keys[0]');
  await go(page, '/statements?from=2026-01-01&through=2090-01-01');
  await page.getByRole('row', { name: /Total EUR.*€19.99.*€0.00.*€19.99/ }).waitFor();
  await inspect(page, 'console-statement');
  const saved = page.waitForEvent('download');
  await button(page, 'Download CSV').click();
  assert.match(await readFile(await (await saved).path(), 'utf8'), /4711,"'=Our dumplings",EUR,19.99,1,0.00,0,19.99,1,.*,no/);
});

test('shops: the console erases a user once their sale is over', async (t) => {
  const [sale, user] = [await newSale(), newUser()];
  const order = await redeem(await pay(await place(sale, user)));
  const page = await openConsole(t, `/orders?user=${user}`);
  await button(page, 'Erase user').click();
  await button(page, 'Erase').click();
  await sees(page, 'would lift this user');
  await button(page, 'Go back').click();
  await cancelSale(sale);
  await confirm(page, 'Erase user');
  await page.getByRole('link', { name: /^erased-/ }).waitFor();
  assert.match((await orderNow(order)).user_id, /^erased-/);
});
