// The key or token that this tab calls with. It arrives in the URL's fragment, which browsers send to no server.

import { stored } from './store.js';

export const maxCredentialLength = 8192;

const page = location.pathname.split('/')[1];

/** @type {ReturnType<typeof stored<string>>} A buyer has one for both of their pages. */
export const credential = stored(`credential:${page === 'wallet' ? 'drop' : page}`);

/**
 * Drops what comes along when a key is pasted.
 * @param {string} typed
 */
export const tidyCredential = (typed) => typed.trim().replace(/^bearer\s+|^["']|["'],?$/gi, '');

/**
 * Whether a header can carry it.
 * @param {string} text
 */
export const isWellFormed = (text) => text.length <= maxCredentialLength && /^[!-~]+$/.test(text);

/** Moves a credential out of the address bar, and reports whether there was one. */
function takeFromFragment() {
  const found = /[#&](?:key|token)=([^&]*)/.exec(location.hash);
  if (!found) return false;
  history.replaceState(null, '', location.pathname + location.search);
  const given = tidyCredential(new URLSearchParams(`given=${found[1].replaceAll('+', '%2B')}`).get('given') ?? '');
  credential.set(isWellFormed(given) ? given : null);
  return true;
}

takeFromFragment();
addEventListener('hashchange', () => takeFromFragment() && location.reload());

export function signOut() {
  credential.set(null);
  location.reload();
}
