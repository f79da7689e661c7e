// Creates a sale, or edits one.

import { ApiError, call, get, newRequestId } from '../shared/api.js';
import { h, patch, submitted } from '../shared/dom.js';
import { InputError, inField, parseCurrency } from './input.js';
import { heading, options } from './parts.js';
import { may } from './role.js';
import { sections, time } from './sale-fields.js';
import { explain, explainFailedChange, report } from './view.js';
import { zone, zones } from './zone.js';

/** @import {Field, Notation} from './sale-fields.js' */

/**
 * @param {Field} field
 * @param {Voucher | undefined} voucher
 * @param {string} zone
 */
function textOf({ name, kind }, voucher, zone) {
  return voucher?.[name] === undefined ? '' : kind.write(String(voucher[name]), { currency: voucher.currency, zone });
}

/** @param {Field} field @param {string} value */
function fieldView({ name, label, kind, hint, required, wide, choices }, value) {
  if (kind.input.type === 'checkbox') return h('label.check.wide', {}, h('input', { name, ...kind.input, checked: Boolean(value) }), label);
  const attributes = { id: name, name, required, 'aria-describedby': hint && `${name}-hint` };
  let control = h('input', { ...attributes, maxlength: 40, autocomplete: 'off', ...kind.input, value });
  if (choices) control = h('select', attributes, ...options(choices, value));
  if (name === 'rules') control = h('textarea', { ...attributes, ...kind.input, rows: 3 }, value);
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
  const keepsCurrency = values.currency === voucher?.currency;
  /** @type {Notation} */
  const notation = {
    zone: values.zone,
    currency: keepsCurrency ? values.currency : inField('currency', 'Currency', () => parseCurrency(values.currency)),
  };
  const isUntouched = (/** @type {Field} */ field) =>
    voucher && (values[field.name] ?? '') === textOf(field, voucher, values.zone) && (keepsCurrency || !field.name.endsWith('_value'));
  return Object.fromEntries(
    fields
      .filter((field) => !isUntouched(field))
      .map(({ name, label, kind }) => [name, inField(name, label, () => kind.read(values[name] ?? '', notation))]),
  );
}

/**
 * Puts the form's labels in place of the API's names.
 * @param {Field[]} fields
 * @param {unknown} error
 */
function faultOf(fields, error) {
  if (error instanceof InputError) return error;
  if (!(error instanceof ApiError) || error.undecided) return new InputError(explainFailedChange(error));
  const labelled = error.message.replace(/voucher\.(\w+)|[a-z]+_\w+/g, (whole, name = whole) => {
    const field = fields.find((one) => one.name === name);
    return field ? `“${field.label}”` : whole;
  });
  return new InputError(explain(labelled), error.metadata.field?.replace('voucher.', ''));
}

/** @param {Voucher} [voucher] */
function formView(voucher) {
  const applies = (/** @type {Field} */ { name }) => !voucher || name !== 'total_stock';
  const fields = Object.values(sections).flat().filter(applies);
  const [problem, request_id] = [h('p.problem', { role: 'alert', id: 'problem' }), newRequestId()];
  const control = (/** @type {string} */ name) =>
    /** @type {HTMLInputElement | null} */ (form.querySelector(`[name="${CSS.escape(name)}"]`));

  const onsubmit = submitted(async (values) => {
    form.querySelector('[aria-invalid]')?.removeAttribute('aria-invalid');
    try {
      const body = bodyOf(fields, values, voucher);
      /** @type {{voucher: Voucher}} */
      let saved = { voucher: /** @type {Voucher} */ (voucher) };
      if (!voucher) saved = await call('POST', `/vouchers?request_id=${request_id}`, body);
      else if (Object.keys(body).length > 0) saved = await call('PATCH', `/vouchers/${voucher.id}`, body);
      report('The sale is saved.');
      location.hash = `#/sales/${saved.voucher.id}`;
    } catch (error) {
      const { message, field } = faultOf(fields, error);
      patch(problem, message);
      control(field)?.setAttribute('aria-invalid', 'true');
      control(field)?.focus();
    }
  });

  let shownZone = zone();
  /** A time that was typed stays as typed. One that was stored stays the same instant. */
  function changeZone() {
    const next = control('zone')?.value ?? shownZone;
    for (const field of fields.filter(({ kind }) => kind === time)) {
      const input = control(field.name);
      if (input?.value === textOf(field, voucher, shownZone)) input.value = textOf(field, voucher, next);
    }
    shownZone = next;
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
    { onsubmit, 'data-key': request_id },
    ...Object.entries(sections).map(([title, members]) =>
      h(
        'section.card.fields',
        {},
        h('h2.wide', {}, title),
        members[0].kind === time && zoneField,
        ...members.filter(applies).map((field) => fieldView(field, textOf(field, voucher, shownZone))),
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
