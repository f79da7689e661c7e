// What the key may do. This only decides which buttons are shown: the services check every call.

import { call, get, isAllowed } from '../shared/api.js';

export const may = { changeSales: false, changeOrders: false, roleName: '' };

/** Returns false for a credential that is not an operator's, such as a till's or a buyer's. */
export async function learnRole() {
  const [admin, backend, reads] = await Promise.all([
    isAllowed(call('POST', '/orders/0/undo-redeem', {})),
    isAllowed(call('POST', '/orders/0/pay', {})),
    isAllowed(get('/vouchers/0/stats')),
  ]);
  Object.assign(may, { changeSales: admin, changeOrders: backend, roleName: admin ? 'Admin' : backend ? 'Backend' : 'Viewer' });
  return reads;
}
