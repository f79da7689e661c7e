// The form in which staff give their key.

import { asApiError } from './api.js';
import { credential, isWellFormed, maxCredentialLength, tidyCredential } from './credential.js';
import { h, patch, submitted } from './dom.js';

/** @typedef {Record<'title' | 'key' | 'hint' | 'submit' | 'unknownKey' | 'wrongRole' | 'unreachable', string>} SignInWords */

/**
 * Shows the form in place, and resolves once a key is accepted.
 * @param {Element} place
 * @param {SignInWords} words
 * @param {() => Promise<unknown>} admits truthy if the credential's role is one for this page
 * @param {string} problem why the last key is no good
 */
export function signIn(place, words, admits, problem = '') {
  credential.set(null);
  const alert = h('p.problem', { role: 'alert' }, problem);

  /** @param {string} key */
  async function problemWith(key) {
    if (!isWellFormed(key)) return words.unknownKey;
    credential.set(key);
    try {
      return (await admits()) ? '' : words.wrongRole;
    } catch (error) {
      const { reason, undecided, message } = asApiError(error);
      if (reason === 'CREDENTIAL_LOST') return `${words.unreachable} (${message})`;
      return undecided ? words.unreachable : words.unknownKey;
    }
  }

  return new Promise((resolve) => {
    const onsubmit = submitted(async ({ key }) => {
      const found = await problemWith(tidyCredential(key));
      patch(alert, found);
      if (found) credential.set(null);
      else resolve(undefined);
    });
    const input = h('input', {
      name: 'key',
      type: 'password',
      required: true,
      maxlength: maxCredentialLength,
      autocomplete: 'current-password',
    });
    place.replaceChildren(
      h(
        'form.card.stack.sign-in',
        { onsubmit },
        h('h1', {}, words.title),
        h('p.hint', {}, words.hint),
        h('label', {}, words.key, input),
        alert,
        h('button.primary', {}, words.submit),
      ),
    );
    input.focus();
  });
}
