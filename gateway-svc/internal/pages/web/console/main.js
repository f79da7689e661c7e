// The console: signs the operator in, and shows the view that the address names.

import { credential, signOut } from '../shared/credential.js';
import { h, patch, submitted } from '../shared/dom.js';
import { untilAnswered } from '../shared/retry.js';
import { signIn } from '../shared/sign-in.js';
import { explain } from './explain.js';
import { findView } from './find.js';
import { keysView } from './keys.js';
import { moneyView } from './money.js';
import { orderView } from './order.js';
import { ordersView } from './orders.js';
import { options, tabs } from './parts.js';
import { learnRole, may } from './role.js';
import { saleView } from './sale.js';
import { saleFormView } from './sale-form.js';
import { salesView } from './sales.js';
import { statementView } from './statement.js';
import { main, outcome, show, trouble } from './view.js';
import { webhooksView } from './webhooks.js';
import { chosenZone, zone, zones } from './zone.js';

const signInWords = {
  title: 'Seckill console',
  key: 'Key',
  hint: 'An admin’s key runs sales, and a viewer’s only looks. It is kept in this tab until you close it.',
  submit: 'Sign in',
  unknownKey: 'This key is not known. Check that it was copied whole.',
  wrongRole: 'This key is not an admin’s, a backend’s or a viewer’s.',
  unreachable: 'The server cannot be reached. Try again.',
};

const navigation = h('div.navigation');
let sought = '';

/**
 * @param {string} path
 * @param {Record<string, string>} filters
 */
function viewAt(path, filters) {
  const [, section, id, tab = ''] = /^\/(\w+)(?:\/(\d+|new))?(\/\w+)?$/.exec(path) ?? [];
  switch (section) {
    case 'orders':
      return id ? orderView(id) : ordersView(filters);
    case 'refunds':
      return moneyView(tab, filters);
    case 'webhooks':
      return webhooksView();
    case 'statements':
      return statementView(filters);
    case 'keys':
      return keysView(filters);
    case 'find':
      return findView(sought);
    default:
      if (id === 'new') return saleFormView();
      if (tab === '/edit') return saleFormView(id);
      return id ? saleView(id, tab, filters) : salesView(filters);
  }
}

function route() {
  const [path, query] = (location.hash.slice(1) || '/sales').split('?');
  const sections = ['Sales', 'Orders', 'Refunds', 'Statements', ...(may.seeKeys ? ['Keys'] : []), ...(may.shop ? [] : ['Webhooks'])];
  const links = sections.map((name) => ({
    name,
    href: `#/${name.toLowerCase()}`,
    current: path.startsWith(`/${name.toLowerCase()}`),
  }));
  patch(navigation, tabs('Console', 'sections', links));
  document.querySelector('dialog')?.close();
  show(viewAt(path, Object.fromEntries(new URLSearchParams(query))));
}

const find = submitted(({ text }) => {
  sought = text.replace(/\p{Cf}/gu, '').trim();
  history.pushState(null, '', '#/find');
  route();
});

/** @param {Event} event */
function chooseZone({ target }) {
  chosenZone.set(/** @type {HTMLSelectElement} */ (target).value);
  if (location.hash.startsWith('#/statements')) route(); // its days begin elsewhere now
}

async function admit() {
  if (!credential.get()) return signIn(main, signInWords, learnRole);
  const problem = await untilAnswered(learnRole, (error) => patch(trouble, `${explain(error)} Trying again…`)).then(
    (admitted) => !admitted && signInWords.wrongRole,
    () => signInWords.unknownKey,
  );
  patch(trouble);
  if (problem) await signIn(main, signInWords, learnRole, problem);
}

const loading = () => h('p.loading', { role: 'status' }, 'Loading…');

main.append(loading());
document.body.replaceChildren(trouble, main, outcome);
await admit();
main.replaceChildren(loading());
document.body.prepend(
  h(
    'header',
    {},
    h('a.brand', { href: '#/sales' }, 'Seckill'),
    navigation,
    h(
      'form',
      { role: 'search', onsubmit: find },
      h('input', {
        type: 'search',
        name: 'text',
        maxlength: 140,
        autocomplete: 'off',
        'aria-label': 'Find an order',
        placeholder: 'Find by order, user, payment or code',
      }),
    ),
    h('div.account', {}, h('span.badge', {}, may.roleName), h('button.quiet', { onclick: signOut }, 'Sign out')),
  ),
);
document.body.append(
  h(
    'footer',
    {},
    h(
      'label.hint',
      {},
      'Show times in',
      h(
        'select',
        { onchange: chooseZone },
        ...options(
          zones().map((name) => [name, name]),
          zone(),
        ),
      ),
    ),
  ),
);
addEventListener('hashchange', route);
route();
