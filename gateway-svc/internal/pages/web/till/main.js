// The till: one field that always has the focus, and one verdict.

import { asApiError, call, isAllowed } from '../shared/api.js';
import { credential, signOut } from '../shared/credential.js';
import { h, patch, submitted } from '../shared/dom.js';
import { languageButton } from '../shared/language.js';
import { signIn } from '../shared/sign-in.js';
import { stored } from '../shared/store.js';
import { lookUp, pending, redeem } from './redemption.js';
import { verdictView } from './verdict.js';
import { words } from './words.js';

/** @import {Verdict} from './verdict.js' */

const maxCodeLength = 128;
/** A scanner may end a code with two Enters. The second must not redeem it. */
const secondEnterWithin = 400;

/** @type {ReturnType<typeof stored<boolean>>} */
const atOnce = stored('till:at-once', 'localStorage');

const main = h('main.stack');
const input = /** @type {HTMLInputElement} */ (
  h('input', {
    id: 'code',
    name: 'code',
    maxlength: maxCodeLength,
    placeholder: 'XXXX-XXXX-XXXX',
    autocomplete: 'off',
    autocapitalize: 'characters',
    spellcheck: 'false',
    enterkeyhint: 'go',
  })
);
const [notice, screen, action] = [h('p.note', { role: 'alert' }), h('div.screen', { role: 'status' }), h('div')];

let busy = false;
/** The code that Enter would redeem. */
let armed = '';
let arming = 0;

/** @param {Verdict} verdict */
function show(verdict) {
  const code = verdict.kind === 'unused' && verdict.order?.redeem_code;
  const drawButton = () =>
    patch(action, code && h('button.large.redeem', { 'aria-disabled': !armed && 'true', onclick: confirm }, words.redeem));
  armed = '';
  clearTimeout(arming);
  if (code) {
    arming = setTimeout(() => {
      armed = code;
      drawButton();
    }, secondEnterWithin);
  }
  patch(screen, verdictView(verdict));
  drawButton();
}

/** @param {() => Promise<Verdict>} decide */
async function work(decide) {
  busy = true;
  patch(notice);
  input.focus();
  try {
    show(await decide());
    busy = false;
  } catch (error) {
    open(asApiError(error).reason === 'UNAUTHENTICATED' ? words.signIn.unknownKey : words.signIn.wrongRole);
  }
}

function confirm() {
  if (armed) work(() => redeem(armed, show));
}

/** @param {string} code */
function enter(code) {
  input.value = '';
  if (!code) return confirm();
  if (busy) return patch(notice, words.skipped(code));
  work(async () => {
    show({ kind: 'checking', code });
    const verdict = await lookUp(code);
    return verdict.kind === 'unused' && atOnce.get() ? redeem(code, show) : verdict;
  });
}

/** @param {Event} event */
function chooseMode({ target }) {
  atOnce.set(/** @type {HTMLInputElement} */ (target).checked);
  input.focus();
}

/** @param {string} problem with the key in use */
async function open(problem = '') {
  if (problem || !credential.get()) await signIn(main, words.signIn, () => isAllowed(call('POST', '/redeem', {})), problem);
  main.replaceChildren(
    h('h1.unseen', {}, words.till),
    h(
      'form.entry',
      { onsubmit: submitted(({ code }) => enter(code.trim())) },
      h('label', { for: 'code' }, words.code),
      input,
      h('button', { onclick: () => input.focus() }, words.check),
    ),
    notice,
    screen,
    action,
    h('label.check.hint', {}, h('input', { type: 'checkbox', checked: Boolean(atOnce.get()), onchange: chooseMode }), words.atOnce),
  );
  const unfinished = pending.get();
  work(async () => (unfinished ? redeem(unfinished.redeem_code, show) : { kind: 'idle' }));
}

// A scanner types wherever the focus is.
addEventListener('keydown', ({ key, ctrlKey, metaKey }) => {
  if (/^\S$/.test(key) && !ctrlKey && !metaKey) input.focus();
});

document.title = `${words.till} · Seckill`;
document.body.replaceChildren(
  h('header', {}, h('span.brand', {}, words.till), languageButton(), h('button.quiet', { onclick: signOut }, words.signOut)),
  main,
);
open();
