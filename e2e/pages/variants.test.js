// A sale in sizes, on every page.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { button, confirm, inspect, sees, seesHeading } from './support/browser.js';
import { newBuyer } from './support/buyer.js';
import { field, go, openConsole } from './support/console.js';
import { api, fromNow, newSale, newUser, ordersOf, pay, saleNow, seckillctl } from './support/stack.js';

const variants = /** @type {Variant[]} */ ([
  { name: 'EU 41', total_stock: '1' },
  { name: 'EU 42 <b>', total_stock: '3', pay_value: '2999' },
]);

test('variants: a buyer picks a size, and sees another sell out', async (t) => {
  const { page, visit, openWallet } = await newBuyer(t);
  const sale = await newSale({ total_stock: '4', variants });
  await visit(sale);
  await sees(page, 'From€19.99');
  await button(page, 'Choose one above').waitFor();
  await page.getByRole('radio', { name: /EU 41.*1 left/ }).check();
  await button(page, 'Buy now').waitFor();
  await api('POST', `/vouchers/${sale.id}/orders`, { user_id: newUser(), variant_id: 1 });
  await button(page, 'Sold out').waitFor();
  await page.getByRole('radio', { name: /EU 42/ }).check();
  await inspect(page, 'drop-sizes');
  await button(page, 'Buy now').click();
  await page.getByRole('link', { name: 'Pay €29.99' }).waitFor();
  await pay((await ordersOf(sale))[0]);
  await openWallet();
  await sees(page, `${sale.title} · EU 42 <b>`);
});

test('variants: an entrant checks the draw of their size', async (t) => {
  const { page, visit, user } = await newBuyer(t);
  const draw = { total_stock: '4', variants, admission: /** @type {const} */ ('ADMISSION_DRAW') };
  await visit(await newSale({ ...draw, begin_time: fromNow(3600), draw_beacon: true }));
  await page.getByRole('radio', { name: /EU 42.*0 entered for 3/ }).check();
  await button(page, 'Enter the draw').click();
  await sees(page, 'Your choiceEU 42 <b>');
  assert.match((await page.getByRole('link', { name: /drand’s round/ }).getAttribute('href')) ?? '', /\/public\/\d{8}$/);
  await inspect(page, 'drop-beacon');

  const sale = await newSale({ ...draw, begin_time: fromNow(2) });
  const entrants = [user, ...Array.from({ length: 11 }, newUser)];
  await Promise.all(entrants.map((user_id, i) => api('POST', `/vouchers/${sale.id}/waitlist`, { user_id, variant_id: 2 - (i % 2) })));
  await visit(sale);
  await button(page, 'Check the draw').click();
  await page.getByText(/The seed fits its fingerprint|The draw checks out/).waitFor();

  const admin = await openConsole(t, `/sales/${sale.id}/queue`);
  await api('PATCH', `/vouchers/${sale.id}`, { paused: true });
  const saved = admin.waitForEvent('download');
  await button(admin, 'Export the queue').click();
  await button(admin, 'Download').click();
  const lines = (await readFile(await (await saved).path(), 'utf8')).trim().replaceAll('"', '').split('\r\n');
  const exported = (await seckillctl('waitlist', 'export', '--voucher', sale.id)).split('\n');
  const entries = (/** @type {string[]} */ all) => all.map((line) => line.split(',').slice(0, 8).join());
  assert.deepEqual([lines[0], entries(lines)], [exported[0], entries(exported)]);
});

test('variants: the console renames, adds and restocks sizes', async (t) => {
  const sale = await newSale({ total_stock: '4', variants });
  const page = await openConsole(t, `/sales/${sale.id}/edit`);
  const lines = field(page, 'Sizes or kinds');
  assert.equal(await lines.inputValue(), 'EU 41 | #1\nEU 42 <b> | #2 | 29.99');
  await lines.fill('EU 41 | #1\neu 41 | 5');
  await button(page, 'Save').click();
  await sees(page, 'is a duplicate');
  await lines.fill('UK 7 | #1\nEU 42 <b> | #2 | 29.99\r\n\nEU 43\t５\t24.50\tsku-43');
  await button(page, 'Save').click();
  await seesHeading(page, sale.title);
  await confirm(page, 'Restock', async (dialog) => {
    await dialog.getByLabel('Variant').selectOption('EU 43');
    await dialog.getByLabel('Units to add').fill('2');
  });
  await sees(page, 'EU 43 now has 7 units');
  await inspect(page, 'console-sizes');
  assert.deepEqual(
    (await saleNow(sale.id)).variants.map(({ name, total_stock, pay_value }) => `${name} ${total_stock} ${pay_value}`),
    ['UK 7 1 1999', 'EU 42 <b> 3 2999', 'EU 43 7 2450'],
  );
  await api('POST', `/vouchers/${sale.id}/orders`, { user_id: newUser(), variant_id: 3 });
  await go(page, `/sales/${sale.id}/orders?variant=3`);
  await sees(page, `${sale.title} · EU 43`);
});
