// Creates a sale, or edits one.

import { ApiError, call, get, newRequestId } from '../shared/api.js';
import { h, patch, submitted, valuesOf } from '../shared/dom.js';
import { stored } from '../shared/store.js';
import { explainFailedChange } from './explain.js';
import { InputError, inField, parseCurrency } from './input.js';
import { heading, options } from './parts.js';
import { may } from './role.js';
import { sections, time } from './sale-fields.js';
import { report } from './view.js';
import { zone, zones } from './zone.js';

/** @import {Field, Notation} from './sale-fields.js' */

/**
 * @param {Field} field
 * @param {Voucher | undefined} voucher
 * @param {string} zone
 */
function textOf({ name, kind }, voucher, zone) {
  return voucher?.[name] === undefined ? '' : kind.write(String(voucher[name]), { currency: voucher.currency, zone }, voucher);
}

/** @param {Field} field @param {string} value */
function fieldView({ name, label, kind, hint, required, wide, choices }, value) {
  if (kind.input.type === 'checkbox') return h('label.check.wide', {}, h('input', { name, ...kind.input, checked: Boolean(value) }), label);
  const attributes = { id: name, name, required, 'aria-describedby': hint && `${name}-hint` };
  let control = h('input', { ...attributes, maxlength: 40, autocomplete: 'off', ...kind.input, value });
  if (choices) control = h('select', attributes, ...options(choices, value));
  if (name === 'rules' || name === 'variants') control = h('textarea', { ...attributes, ...kind.input, rows: 3 }, value);
  return h(
    wide ? 'div.field.wide' : 'div.field',
    {},
    h('label', { for: name }, label),
    control,
    hint && h('p.hint', { id: `${name}-hint` }, hint),
  );
}

/**
 * For an edit this has only what was changed, so it undoes nobody else's change and rounds no time to the minute.
 * @param {Field[]} fields
 * @param {Record<string, string>} values
 * @param {Voucher | undefined} voucher
 */
function bodyOf(fields, values, voucher) {
  if (!voucher && !values.total_stock.trim() && !values.variants.trim()) {
    throw new InputError('Give the number of units, or the sizes with theirs.', 'total_stock');
  }
  const keepsCurrency = values.currency === voucher?.currency;
  /** @type {Notation} */
  const notation = {
    zone: values.zone,
    price: values.pay_value,
    currency: keepsCurrency ? values.currency : inField('currency', 'Currency', () => parseCurrency(values.currency)),
  };
  const isUntouched = (/** @type {Field} */ field) =>
    voucher &&
    (values[field.name] ?? '') === textOf(field, voucher, values.zone) &&
    (keepsCurrency || !(field.name.endsWith('_value') || field.name === 'variants'));
  return Object.fromEntries(
    fields
      .filter((field) => !isUntouched(field))
      .map(({ name, label, kind }) => [name, inField(name, label, () => kind.read(values[name] ?? '', notation))]),
  );
}

/**
 * An order cannot hold more than its buyer may, so the larger number would do nothing.
 * @param {Record<string, unknown>} body
 * @param {Voucher | undefined} voucher
 */
function checkLimits(body, voucher) {
  const [inOrder, inAll] = [body.max_quantity ?? voucher?.max_quantity, body.per_user_limit ?? voucher?.per_user_limit].map(Number);
  if (('max_quantity' in body || 'per_user_limit' in body) && inAll > 0 && inOrder > inAll) {
    throw new InputError(`“Most for each buyer” is ${inAll}, so no order could hold ${inOrder}. Raise it too.`, 'per_user_limit');
  }
}

/** @param {unknown} error */
const faultOf = (error) =>
  error instanceof InputError
    ? error
    : new InputError(explainFailedChange(error), error instanceof ApiError ? error.metadata.field?.replace(/^voucher\.|\[.*/g, '') : '');

/** @param {Voucher} [today] */
function formView(today) {
  /**
   * What was typed outlasts a reload. So does the sale that it was typed over, by which an untouched field is known.
   * @type {ReturnType<typeof stored<{values: Record<string, string>, request_id: string, voucher?: Voucher}>>}
   */
  const draft = stored(`console:draft:${today?.id ?? 'new'}`);
  const { values: typed, request_id = newRequestId(), voucher = today } = draft.get() ?? {};
  const keepDraft = () => draft.set({ values: valuesOf(/** @type {HTMLFormElement} */ (form)), request_id, voucher });
  // A request id that has made a sale could make no other, so only a reload keeps the draft.
  addEventListener('hashchange', () => draft.set(null), { once: true });
  const applies = (/** @type {Field} */ { name }) => !(voucher && name === 'total_stock') && !(may.shop && name === 'shop_id');
  const fields = Object.values(sections).flat().filter(applies);
  const problem = h('p.problem', { role: 'alert', id: 'problem' });
  const control = (/** @type {string} */ name) =>
    /** @type {HTMLInputElement | null} */ (form.querySelector(`[name="${CSS.escape(name)}"]`));

  const onsubmit = submitted(async (values) => {
    form.querySelector('[aria-invalid]')?.removeAttribute('aria-invalid');
    try {
      const body = bodyOf(fields, values, voucher);
      checkLimits(body, voucher);
      /** @type {{voucher: Voucher}} */
      let saved = { voucher: /** @type {Voucher} */ (voucher) };
      if (!voucher) saved = await call('POST', `/vouchers?request_id=${request_id}`, body);
      else if (Object.keys(body).length > 0) saved = await call('PATCH', `/vouchers/${voucher.id}`, body);
      report('The sale is saved.');
      location.hash = `#/sales/${saved.voucher.id}`;
    } catch (error) {
      const { message, field } = faultOf(error);
      patch(problem, message);
      control(field)?.setAttribute('aria-invalid', 'true');
      control(field)?.focus();
    }
  });

  let shownZone = typed?.zone ?? zone();
  /** A time that was typed stays as typed. One that was stored stays the same instant. */
  function changeZone() {
    const next = control('zone')?.value ?? shownZone;
    for (const field of fields.filter(({ kind }) => kind === time)) {
      const input = control(field.name);
      if (input?.value === textOf(field, voucher, shownZone)) input.value = textOf(field, voucher, next);
    }
    shownZone = next;
    keepDraft();
  }
  const zoneField = h(
    'div.field.wide',
    {},
    h('label', { for: 'zone' }, 'These times are in'),
    h(
      'select',
      { id: 'zone', name: 'zone', onchange: changeZone },
      ...options(
        zones().map((name) => [name, name]),
        shownZone,
      ),
    ),
  );

  const form = h(
    'form.stack.sale-form',
    { onsubmit, oninput: keepDraft, 'data-key': request_id },
    ...Object.entries(sections).map(([title, members]) =>
      h(
        'section.card.fields',
        {},
        h('h2.wide', {}, title),
        members[0].kind === time && zoneField,
        ...members.filter(applies).map((field) => fieldView(field, typed ? (typed[field.name] ?? '') : textOf(field, voucher, shownZone))),
      ),
    ),
    h(
      'div.save',
      {},
      problem,
      h(
        'div.buttons',
        {},
        h('button.primary', {}, voucher ? 'Save' : 'Create the sale'),
        h('a.button', { href: voucher ? `#/sales/${voucher.id}` : '#/sales' }, 'Go back'),
      ),
    ),
  );
  return form;
}

/**
 * @param {Int64} [id]
 * @returns {import('./view.js').View}
 */
export const saleFormView = (id) => ({
  async load() {
    if (!may.changeSales) throw new Error('only an admin’s key can create or edit a sale');
    if (!id) return [heading('New sale'), formView()];
    /** @type {{voucher: Voucher}} */
    const { voucher } = await get(`/vouchers/${id}`);
    return [
      heading(`Edit sale ${id}`),
      h(
        'p.hint',
        {},
        'Orders keep the terms that they were sold at. After the first order the price, the currency and the shop are fixed.',
      ),
      formView(voucher),
    ];
  },
});
