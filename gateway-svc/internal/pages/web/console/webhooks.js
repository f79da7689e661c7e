// How deliveries to the shop's endpoints stand.

import { call, get } from '../shared/api.js';
import { facts, h } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import { formatDuration } from './input.js';
import { badge, button, empty, heading, panel } from './parts.js';
import { may } from './role.js';
import { confirmThen } from './view.js';
import { exactlyWhen } from './zone.js';

/** @param {Webhook} webhook */
const replay = ({ id, origin }) =>
  confirmThen(
    {
      title: 'Send again?',
      consequence: () => `This ends any pause of ${origin}, and sends it again the events that it refused.`,
      confirm: 'Send again',
    },
    async () => {
      await call('POST', `/webhooks/${id}/replay`, {});
      return 'The events are on their way.';
    },
  );

/** @param {Webhook} webhook */
const webhookPanel = (webhook) =>
  panel(
    webhook.origin,
    facts([
      ['State', badge(webhook.state)],
      ['Endpoint', h('code', {}, webhook.id)],
      ['Events waiting', formatCount(webhook.waiting)],
      ['The oldest has waited', webhook.waiting !== '0' && webhook.lag && formatDuration(webhook.lag)],
      ['Refused, being retried', formatCount(webhook.set_aside)],
      ['Given up', formatCount(webhook.given_up)],
      ['Missed', formatCount(webhook.missed)],
      ['Last failure', webhook.last_failure && `${webhook.last_failure}, ${exactlyWhen(webhook.last_failure_time)}`],
      ['Next attempt', exactlyWhen(webhook.next_attempt_time)],
    ]),
    may.changeSales &&
      h(
        'div.buttons',
        {},
        button('Send again', () => replay(webhook)),
      ),
  );

/** @returns {import('./view.js').View} */
export const webhooksView = () => ({
  every: 2000,
  async load() {
    /** @type {{webhooks: Webhook[]}} */
    const { webhooks } = await get('/webhooks');
    return [
      heading('Webhooks'),
      webhooks.length > 0
        ? h('div.endpoints', {}, ...webhooks.map(webhookPanel))
        : empty('There are no endpoints. order-svc takes them as --webhook-urls.'),
    ];
  },
});
