// The till: one field that always has the focus, the verdict of one scan, and the list of recent ones.

import { credential, signOut } from '../shared/credential.js';
import { h, patch, submitted } from '../shared/dom.js';
import { languageButton } from '../shared/language.js';
import { signIn } from '../shared/sign-in.js';
import { stored } from '../shared/store.js';
import { checkThoseFinishedElsewhere, choose, enter, mayRedeem, open, redeem, reopen } from './actions.js';
import { onChange, show, till } from './state.js';
import { lineView, readyView, verdictView } from './view.js';
import { words } from './words.js';

/** @import {Scan} from './state.js' */

const maxCodeLength = 128;

/** @type {ReturnType<typeof stored<boolean>>} */
const atOnce = stored('till:at-once', 'localStorage');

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
    oninput: () => show(undefined), // no verdict stands under another code
  })
);
const [header, main] = [h('header'), h('main')];
const [screen, recent] = [h('div.screen', { role: 'status' }), h('section.recent')];
const counter = h(
  'div.counter',
  {},
  h('h1.unseen', {}, words.till),
  h('form.entry', { onsubmit: submitted(submit) }, h('label.unseen', { for: 'code' }, words.code), input, h('button', {}, words.check)),
  screen,
  h('label.check.hint', {}, h('input', { type: 'checkbox', checked: Boolean(atOnce.get()), onchange: chooseMode }), words.atOnce),
);

let signingIn = false;

/** @param {Record<string, string>} form */
function submit({ code }) {
  clearField();
  if (code.trim()) enter(code.trim(), Boolean(atOnce.get()));
}

function clearField() {
  input.value = '';
  input.focus();
}

/** @param {Event} event */
function chooseMode({ target }) {
  atOnce.set(/** @type {HTMLInputElement} */ (target).checked);
  input.focus();
}

/**
 * Returns a handler that acts on one scan, and leaves the field ready for the next.
 * @param {(scan: Scan) => void} act
 * @param {Scan} scan
 */
const pressing = (act, scan) => () => {
  clearField();
  act(scan);
};

function draw() {
  const { key, scans, shown } = till;
  patch(
    header,
    h('span.brand', {}, key?.shopId ? words.tillOf(key.shopId) : words.till),
    languageButton(),
    key && h('button.quiet', { onclick: signOut }, words.signOut),
  );
  if (!key) return askForKey();
  patch(
    screen,
    shown ? verdictView(shown, pressing(redeem, shown), (units) => pressing((scan) => choose(scan, units), shown)()) : readyView(),
  );
  patch(
    recent,
    scans.length > 0 && h('h2', {}, words.recent),
    scans.length > 0 && h('ol', {}, ...scans.map((scan) => lineView(scan, scan === shown, pressing(reopen, scan)))),
  );
}

async function askForKey() {
  if (signingIn) return;
  signingIn = true;
  await signIn(main, words.signIn, mayRedeem, till.problem && words.signIn[till.problem]);
  signingIn = false;
  openCounter();
}

function openCounter() {
  main.replaceChildren(counter, recent);
  clearField();
  open();
}

addEventListener('keydown', ({ key, ctrlKey, metaKey, repeat }) => {
  // Enter alone only checks, since a scanner sends it, and some send it twice.
  if (key === 'Enter' && ctrlKey && !repeat && till.key && till.shown) redeem(till.shown);
  // A scanner types wherever the focus is.
  if (/^\S$/.test(key) && !ctrlKey && !metaKey) input.focus();
});
addEventListener('storage', checkThoseFinishedElsewhere);

document.title = `${words.till} · Seckill`;
document.body.replaceChildren(header, main);
onChange(draw);
if (credential.get()) openCounter();
else draw();
