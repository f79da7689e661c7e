// Puts a failure into the console's own words and time zone.
import { ApiError } from '../shared/api.js';
import { sections } from './sale-fields.js';
import { exactlyWhen } from './zone.js';

/** The console's name for each of the API's fields that a refusal may name. */
const labels = new Map([
  ...Object.values(sections).flatMap((fields) => fields.map(({ name, label }) => /** @type {[string, string]} */ ([name, label]))),
  ['pay_deadline', 'New deadline'],
  ['payment_ref', 'Payment reference'],
  ['provider_ref', 'Provider’s reference'],
  ['public_value', 'Public value'],
  ['user_id', 'User'],
]);

/** @param {ApiError} error */
function translated({ reason, message }) {
  if (reason === 'FIGURES_CHANGED')
    return 'This has changed since it was shown, so nothing was done. Read the new figures, and confirm again';
  return message
    .replace(/voucher\.(\w+)|[a-z]+(?:_[a-z]+)+/g, (whole, name = whole) => (labels.has(name) ? `“${labels.get(name)}”` : whole))
    .replace(/^delta /, '“Units to add” ')
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => exactlyWhen(time) ?? time)
    .replace(/\b(?:[A-Z]+(?:_[A-Z]+)+|UNPAID|PAID|REDEEMED|CANCELLED|REFUND(?:ING|ED))\b/g, (word) =>
      word.toLowerCase().replaceAll('_', ' '),
    )
    .replace(/\b(no|another|this|the) voucher\b(?! has lapsed)/g, '$1 sale')
    .replace('; repeat the same request', '');
}

/** @param {unknown} error */
export function explain(error) {
  const message = error instanceof ApiError ? translated(error) : error instanceof Error ? error.message : String(error);
  return `${message.charAt(0).toUpperCase()}${message.slice(1).replace(/\.?$/, '.')}`;
}

/** @param {unknown} error */
export const explainFailedChange = (error) =>
  error instanceof ApiError && error.undecided
    ? `${explain(error)} It may have taken effect, and it is safe to press again.`
    : explain(error);
