// What the drop page and the wallet have around their content.
import { h, patch } from '../shared/dom.js';
import { languageButton } from '../shared/language.js';
import { ignoreDoubleTaps } from '../shared/taps.js';
import { buyer, observers } from './state.js';
import { checkValidities } from './validity.js';
import { words } from './words.js';

/** @import {ApiError} from '../shared/api.js' */

const main = h('main.stack');
const header = h('header');
const [connection, announcement] = [h('p.note', { role: 'alert' }), h('p.unseen', { role: 'status' })];

/**
 * @typedef {object} Content
 * @property {string} title
 * @property {string} [news] what a screen reader announces, and the tab's title begins with
 * @property {ApiError | undefined} doubt why some of it may be out of date
 * @property {Child} [link] for the header
 * @property {Child[]} children
 */

/** @param {() => Content} describe */
export function openPage(describe) {
  const language = languageButton();
  document.body.replaceChildren(header, main);
  ignoreDoubleTaps();
  observers.push(checkValidities, () => {
    const { title, news, doubt, link, children } = describe();
    const whole = [news, title].filter(Boolean).join(' · ');
    if (document.title !== whole) document.title = whole;
    patch(header, link, language);
    patch(connection, doubt && (doubt.reason === 'CREDENTIAL_LOST' ? words.signInLost : words.reconnecting));
    patch(announcement, news);
    patch(main, connection, announcement, ...children);
  });
}

/**
 * @param {Int64 | ''} voucherId
 * @param {string} label
 * @param {string} otherwise what to say if the shop has named no page to sign in at
 * @param {string} look
 */
export function signInView(voucherId, label, otherwise, look = 'a.button.primary.large') {
  const link = document.body.dataset.signIn?.replaceAll('{voucher_id}', voucherId);
  return h(
    'div.stack',
    {},
    buyer.signInRanOut && h('p.note', { role: 'alert' }, words.signedOut),
    link ? h(look, { href: link }, label) : otherwise && h('p.hint', {}, otherwise),
  );
}
