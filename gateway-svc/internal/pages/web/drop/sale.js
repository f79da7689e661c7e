// Takes in what the stream says of the sale.
import { noteValidity } from '../buyer/validity.js';
import { asApiError } from '../shared/api.js';
import { credential } from '../shared/credential.js';
import { doubted, learned, unknown } from '../shared/known.js';
import { change, state, voucherId } from './state.js';

/** @type {import('../buyer/follow.js').Sale} */
export const sale = {
  id: voucherId,
  learn(voucher, hasRules) {
    const before = state.sale.value;
    if (!hasRules && before?.terms_version === voucher.terms_version) voucher.rules = before.rules;
    noteValidity(voucherId, voucher);
    change({ sale: learned(voucher), absence: undefined });
  },
  lose(caught) {
    const error = asApiError(caught);
    const isRefused = error.reason === 'UNAUTHENTICATED';
    if (error.undecided || (isRefused && credential.get())) change({ sale: doubted(state.sale, error) });
    else change({ sale: unknown, absence: isRefused ? 'private' : 'missing' });
  },
};
