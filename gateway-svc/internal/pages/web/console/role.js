// What the key may do. This only decides which buttons are shown: the services check every call.

import { call, get } from '../shared/api.js';

/** shop is the one to which the key is confined, or empty. */
export const may = { changeSales: false, changeOrders: false, recordMoney: false, seeKeys: false, shop: '', roleName: '' };

/** For when order-svc is down. Only an admin may try a voucher out, and it comes back with the key's shop. */
async function askVoucherSvc() {
  /** @type {CreateVoucherResponse} */
  const { voucher } = await call('POST', '/vouchers?validate_only=true', { title: 'Whose key is this?', end_time: '9000-01-01T00:00:00Z' });
  return { role: 'admin', shop_id: voucher.shop_id };
}

/** Returns false for a credential that is not an operator's, such as a till's or a buyer's. */
export async function learnRole() {
  /** @type {Pick<GetCallerResponse, 'role' | 'shop_id'>} */
  const { role, shop_id } = await Promise.any([get('/caller'), askVoucherSvc()]).catch(({ errors }) => Promise.reject(errors[0]));
  const name = { admin: 'Admin', backend: 'Backend', viewer: 'Viewer' }[role];
  const [shop, changeOrders] = [shop_id === '0' ? '' : shop_id, role === 'admin' || role === 'backend'];
  Object.assign(may, {
    changeSales: role === 'admin',
    changeOrders,
    recordMoney: changeOrders && !shop,
    seeKeys: role !== 'backend',
    shop,
    roleName: shop ? `${name} of shop ${shop}` : name,
  });
  return name !== undefined;
}
