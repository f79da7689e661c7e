// One sale: its heading and actions, above one of its tabs.

import { get } from '../shared/api.js';
import { h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { auditTab } from './audit.js';
import { orderList } from './orders.js';
import { overviewTab } from './overview.js';
import { badge, tabs, variantTabs } from './parts.js';
import { queueTab } from './queue.js';
import { saleActions } from './sale-actions.js';
import { summary } from './sales.js';
import { totalOf } from './totals.js';
import { part } from './view.js';

/**
 * @param {Voucher} voucher
 * @param {SaleStats} stats
 */
function cancellationProgress(voucher, stats) {
  const left = totalOf(stats, 'UNPAID', 'PAID', 'REFUNDING').orders;
  return voucher.state === 'VOUCHER_STATE_CANCELLED' && left > 0n && `Orders still to be cancelled or refunded: ${formatCount(left)}.`;
}

/**
 * @param {Int64} id
 * @param {string} tab
 * @param {Record<string, string>} filters
 * @returns {import('./view.js').View}
 */
export function saleView(id, tab, filters) {
  const path = `/sales/${id}`;
  const audit = auditTab(id);
  // These need order-svc. Without it the sale can still be paused, restocked and edited.
  /** @type {[ReturnType<typeof part<GetSaleStatsResponse>>, ReturnType<typeof part<Child[]>>]} */
  const [statsPart, listPart] = [part(), part()];
  const list = (/** @type {() => Promise<Child[]>} */ load) => listPart(load).then(({ value, note }) => value ?? [note]);
  return {
    every: 700,
    async load() {
      /** @type {[GetVoucherResponse, Awaited<ReturnType<typeof statsPart>>]} */
      const [{ voucher }, { value, note }] = await Promise.all([get(`/vouchers/${id}`), statsPart(() => get(`/vouchers/${id}/stats`))]);
      const stats = value?.stats;
      const queueName = { ADMISSION_WAITLIST: 'Waiting list', ADMISSION_DRAW: 'Draw' }[String(voucher.admission)];
      const { variant: variant_id = '' } = filters;
      const counts = variant_id ? stats?.variants.find((one) => String(one.variant_id) === variant_id) : stats;
      const orders = async () => [
        variantTabs(voucher, `${path}/orders`, filters),
        ...(await orderList(`${path}/orders`, filters, { voucher_id: id, variant_id }, counts)),
      ];
      const sections = [
        { slug: '', name: 'Overview', content: () => [note, ...overviewTab(voucher, stats)] },
        { slug: '/orders', name: 'Orders', content: () => list(orders) },
        { slug: '/queue', name: queueName ?? '', content: () => list(() => queueTab(voucher, stats, filters)) },
        { slug: '/audit', name: 'Audit', content: () => audit(voucher.currency) },
      ].filter(({ name }) => name);
      const shown = sections.find(({ slug }) => slug === tab) ?? sections[0];
      const dropLink =
        'hasDrop' in document.body.dataset && !voucher.hidden && h('a', { href: `/drop/${id}`, target: '_blank' }, 'Drop page');
      return [
        h(
          'div.heading',
          {},
          h(
            'div',
            {},
            h('div.named', {}, h('h1', { tabindex: -1 }, voucher.title), badge(voucher.state)),
            h('p.hint', {}, summary(voucher), dropLink && ' · ', dropLink),
          ),
          h('div.buttons', {}, ...saleActions(voucher, stats)),
        ),
        h('p.note', { role: 'status' }, stats && cancellationProgress(voucher, stats)),
        tabs(
          'This sale',
          'tabs',
          sections.map((section) => ({ name: section.name, href: `#${path}${section.slug}`, current: section === shown })),
        ),
        h('div.stack', { 'data-key': shown.name }, ...(await shown.content())),
      ];
    },
  };
}
