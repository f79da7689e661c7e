// What the key may do. This only decides which buttons are shown: the services check every call.
import { asApiError, call, get } from '../shared/api.js';

export const may = { changeSales: false, changeOrders: false, roleName: '' };

/** For when order-svc is down. voucher-svc checks the role first, so a request that names nothing tells, and can change nothing. */
const askVoucherSvc = () =>
  call('POST', '/vouchers/0/adjust', {}).catch((error) =>
    asApiError(error).reason === 'INVALID_ARGUMENT' ? { role: 'admin' } : Promise.reject(error),
  );

/** Returns false for a credential that is not an operator's, such as a till's or a buyer's. */
export async function learnRole() {
  /** @type {Pick<GetCallerResponse, 'role'>} */
  const { role } = await Promise.any([get('/caller'), askVoucherSvc()]).catch(({ errors }) => Promise.reject(errors[0]));
  const roleName = { admin: 'Admin', backend: 'Backend', viewer: 'Viewer' }[role];
  Object.assign(may, { changeSales: role === 'admin', changeOrders: role === 'admin' || role === 'backend', roleName });
  return roleName !== undefined;
}
