import { desktop, newTab, seesHeading } from './browser.js';
import { keys, site } from './stack.js';

/** @import {Page} from 'playwright-core' */

/** @param {import('node:test').TestContext} t @param {string} path */
export async function openConsole(t, path, key = keys.admin) {
  const page = await newTab(t, desktop);
  await page.goto(`${site}/console/#key=${key}`);
  await seesHeading(page, 'Sales');
  await go(page, path);
  return page;
}

/** @param {Page} page @param {string} path */
export const go = (page, path) => page.goto(`${site}/console/#${path}`);

/** @param {Page} page @param {string} label */
export const field = (page, label) => page.getByLabel(new RegExp(`^${label}$`));
