// The keys that were made while the services ran, and the enrolling of a till.

import { call, get, newRequestId } from '../shared/api.js';
import { hasPassed } from '../shared/clock.js';
import { ask } from '../shared/dialog.js';
import { h } from '../shared/dom.js';
import { explain } from './explain.js';
import { InputError, inField, parseCount } from './input.js';
import { badge, button, empty, heading, nameOf, options, pager, shopFilter, table, textField } from './parts.js';
import { may } from './role.js';
import { confirmThen } from './view.js';
import { fromWallTime, when, zone } from './zone.js';

/** @param {string} link */
async function pictureOf(link) {
  const response = await fetch('/console/qr', { method: 'POST', body: link }).catch(() => undefined);
  return response?.ok ? URL.createObjectURL(await response.blob()) : ''; // the secret can still be typed
}

/** @param {{key: Key, secret: string}} made */
async function showSecret({ key, secret }) {
  const picture = key.role === 'KEY_ROLE_TILL' ? await pictureOf(`${location.origin}/till/#key=${secret}`) : '';
  await ask({
    title: `The key of ${key.name}`,
    consequence: () =>
      `${picture && 'Scan this with the till’s phone, which signs it in. '}It is shown only now, so keep it somewhere safe.`,
    fields: [picture && h('img.qr', { src: picture, alt: 'The QR code that signs the till in' }), h('code.secret', {}, secret)],
    confirm: 'Done',
    dismiss: 'Close',
    act: async () => {},
    explain,
  });
  URL.revokeObjectURL(picture);
}

/** @param {string} shop the one whose keys are on show */
async function create(shop) {
  const request_id = newRequestId();
  const roles = ['TILL', 'VIEWER', 'ADMIN', ...(may.shop ? [] : ['BACKEND'])];
  const fields = [
    textField('Name', 'name', { required: true, maxlength: 60, placeholder: 'Front till' }),
    h('label', {}, 'Role', h('select', { name: 'role' }, ...options(roles.map((role) => [`KEY_ROLE_${role}`, nameOf(role)])))),
    !may.shop && textField('Shop (empty for every shop)', 'shop', { inputmode: 'numeric', value: shop }),
    textField(`Expires (${zone()}, optional)`, 'expires', { type: 'datetime-local' }),
  ];
  /** @type {{key: Key, secret: string} | undefined} */
  let made;
  const consequence = () => 'It works at once. An order’s history shows its name.';
  await confirmThen({ title: 'New key', consequence, fields, confirm: 'Make the key' }, async ({ name, role, shop = '', expires }) => {
    const shop_id = shop.trim() ? inField('shop', 'The shop', () => parseCount(shop, 1)) : '0';
    const expire_time = expires ? inField('expires', 'The time', () => fromWallTime(expires, zone())) : undefined;
    /** @type {{key: Key, secret: string}} */
    const reply = await call('POST', '/keys', { name, role, shop_id, expire_time, request_id });
    if (!reply.secret) throw new InputError('This key was made, but its secret was lost on the way. Revoke it, and make another.');
    made = reply;
    return 'The key is made.';
  });
  if (made) await showSecret(made);
}

/** @param {Key} key */
const revoke = ({ id, name }) =>
  confirmThen(
    {
      title: 'Revoke this key?',
      consequence: () => `“${name}” stops working within two seconds, for good. Any keys that it made go on working.`,
      confirm: 'Revoke',
      dangerous: true,
    },
    async () => {
      await call('POST', `/keys/${id}/revoke`, {});
      return 'The key is revoked.';
    },
  );

/** @param {Key} key */
const stateOf = ({ revoke_time, expire_time }) => (revoke_time ? 'REVOKED' : expire_time && hasPassed(expire_time) ? 'EXPIRED' : 'WORKING');

/**
 * @param {Key} key
 * @returns {[string, ...Child[]]}
 */
const row = (key) => [
  key.id,
  key.name,
  badge(stateOf(key)),
  nameOf(key.role.replace('KEY_ROLE_', '')),
  key.shop_id === '0' ? 'Every shop' : key.shop_id,
  h('div', {}, when(key.create_time), h('p.hint', {}, `by ${key.creator}`)),
  when(key.revoke_time ?? key.expire_time),
  ...(may.changeSales ? [stateOf(key) === 'WORKING' && button('Revoke', () => revoke(key))] : []),
];

/**
 * @param {Record<string, string>} filters
 * @returns {import('./view.js').View}
 */
export const keysView = ({ shop = '', page = '', earlier = '' }) => ({
  every: 2000,
  async load() {
    /** @type {ListKeysResponse} */
    const { keys, next_page_token } = await get('/keys', { shop_id: shop, page_token: page });
    const columns = ['Name', 'State', 'Role', 'Shop', 'Made', 'Ends', ...(may.changeSales ? ['Action'] : [])];
    return [
      heading('Keys', may.changeSales && button('New key', () => create(shop), 'primary')),
      !may.shop && shopFilter('/keys', shop),
      keys.length > 0 ? table(columns, keys.map(row)) : empty('No key has been made. Those that were given as flags are not listed.'),
      pager('/keys', { shop, page, earlier }, next_page_token),
    ];
  },
});
