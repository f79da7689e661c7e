// A sale's audit. It reads every order, so it runs once each time its tab is opened.

import { call } from '../shared/api.js';
import { serverNow } from '../shared/clock.js';
import { facts, h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { formatMoney } from '../shared/money.js';
import { explain } from './explain.js';
import { nameOf, orderLink, panel, table } from './parts.js';
import { exactlyWhen } from './zone.js';

/** The gateway's deadline for a call that goes through all of a sale's orders. */
export const longPatience = 610_000;

/** @param {Audit} audit @param {string} currency */
const findings = (audit, currency) => [
  h(
    audit.consistent ? 'p.note.good' : 'p.problem',
    { role: 'status' },
    audit.consistent ? 'Stock, ledger, orders and money agree.' : `Discrepancies found: ${formatCount(audit.discrepancy_count)}.`,
  ),
  !audit.consistent &&
    table(
      ['Kind', 'Detail', 'Order'],
      audit.discrepancies.map((one, i) => [String(i), nameOf(one.kind), one.detail, orderLink(one.order_id)]),
    ),
  h(
    'div.columns',
    {},
    panel(
      'Units',
      facts([
        ['In the sale', formatCount(audit.total_stock)],
        ['Unsold', formatCount(audit.remaining_stock)],
        ['Held by orders', formatCount(audit.live_units)],
        ['Refunded, and not sold again', formatCount(audit.consumed_units)],
        ['Returned to sale', formatCount(audit.restored_units)],
        ['In transit', formatCount(BigInt(audit.pending_orders) + BigInt(audit.pending_restores))],
      ]),
    ),
    panel(
      'Money',
      facts([
        ['Paid', formatMoney(audit.paid_amount, currency)],
        ['Of that, refunded', formatMoney(audit.refunded_amount, currency)],
        ['Refunds to send', formatCount(audit.due_refunds)],
        ['Payments to match', formatCount(audit.unmatched_payments)],
      ]),
    ),
    panel(
      'Changes of stock',
      audit.adjustments.length > 0
        ? facts(
            audit.adjustments.map(({ delta, create_time, variant_id }) => [
              [exactlyWhen(create_time), audit.variants.find((one) => one.variant_id === variant_id)?.name].filter(Boolean).join(' · '),
              Number(delta).toLocaleString('en', { signDisplay: 'always' }),
            ]),
          )
        : h('p.empty', {}, 'The stock has not been changed.'),
    ),
  ),
  audit.variants.length > 0 &&
    table(
      ['Variant', 'In the sale', 'Unsold', 'Held by orders', 'Not sold again'],
      audit.variants.map((one) => [
        String(one.variant_id),
        one.name,
        ...[one.total_stock, one.remaining_stock, one.live_units, one.consumed_units].map(formatCount),
      ]),
    ),
];

/**
 * Returns a function that gives the tab's content, and starts the audit when it is first called.
 * @param {Int64} id
 */
export function auditTab(id) {
  /** @type {((currency: string) => Child[]) | undefined} */
  let content;
  async function run() {
    try {
      /** @type {{audit: Audit}} */
      const { audit } = await call('GET', `/vouchers/${id}/audit`, undefined, longPatience);
      const asOf = exactlyWhen(new Date(serverNow()).toISOString());
      content = (currency) => [...findings(audit, currency), h('p.hint', {}, `As of ${asOf}. Reload to audit again.`)];
    } catch (error) {
      content = () => [h('p.problem', { role: 'status' }, `The audit did not finish. ${explain(error)} Reload to run it again.`)];
    }
  }
  return (/** @type {string} */ currency) => {
    if (!content) run();
    content ??= () => [h('p.loading', { role: 'status' }, 'Comparing stock, ledger, orders and money…')];
    return content(currency);
  };
}
