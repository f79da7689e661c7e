import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, confirm, desktop, inspect, newTab, phone, scan, sees, seesHeading } from './support/browser.js';
import { printed, seckillctl } from './support/stack.js';

/** @param {string} page */
const printedLink = (page) => new RegExp(`http://\\S+/${page}/\\S+`).exec(printed)?.[0] ?? assert.fail(printed);

test('newcomer: the printed links lead from a purchase to the till, and to a rush on the chart', async (t) => {
  const [drop, office, till] = [await newTab(t, phone), await newTab(t, desktop), await newTab(t, phone)];
  await drop.goto(printedLink('drop'));
  await button(drop, 'Buy now').click();
  await seesHeading(drop, 'Reserved for you');

  await office.goto(printedLink('console'));
  await office.getByRole('link', { name: 'Orders' }).click();
  await office.getByRole('row').filter({ hasText: 'guest-' }).getByRole('link').first().click();
  await confirm(office, 'Mark paid');

  await seesHeading(drop, 'It’s yours');
  const code = await scan(drop);
  assert.equal(code, await drop.locator('.code code').textContent());
  await inspect(drop, 'drop-paid');
  await drop.goto(printedLink('wallet'));
  await sees(drop, code);

  await till.goto(printedLink('till'));
  await seesHeading(till, 'Ready');
  await till.keyboard.type(`${code}\n`);
  await button(till, 'Redeem').click();
  await seesHeading(till, 'Valid');
  await sees(office, 'till-keys[0]');
  await inspect(office, 'console-order');
  for (const page of [drop, office, till]) assert.doesNotMatch(page.url(), /key|token/);

  await office.getByRole('link', { name: 'Sales' }).click();
  await seckillctl('rush', '--users=300', '--stock=200');
  await office.getByRole('row').filter({ hasText: '200 of 200' }).getByRole('link').click();
  await office.getByRole('listitem').filter({ hasText: 'Sold out' }).waitFor();
  await office.getByText('Unpaid orders200').waitFor();
  const bars = await office.locator('.chart rect').evaluateAll((all) => all.map((bar) => Number(bar.getAttribute('height'))));
  assert.equal(
    bars.reduce((sum, bar) => sum + bar),
    200,
  );
  await inspect(office, 'console-sale');
});
