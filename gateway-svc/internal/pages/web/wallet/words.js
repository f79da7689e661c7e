import { speak } from '../shared/language.js';

const english = {
  signIn: 'Sign in to see your vouchers',
  signInAtShop: 'Open this page from the shop’s site or app.',
  none: 'You have no vouchers yet.',
  hasOlder: 'These are your newest 1,000 orders. For an older one, ask the shop.',
  groups: { usable: 'Ready to use', unpaid: 'To pay', later: 'For later', past: 'Past' },
};

/** @type {typeof english} */
const chinese = {
  signIn: '登录后查看券包',
  signInAtShop: '请从商家的网站或应用打开本页面。',
  none: '您还没有券。',
  hasOlder: '这里只显示最近的 1,000 笔订单，更早的请联系商家。',
  groups: { usable: '可使用', unpaid: '待付款', later: '暂不可用', past: '历史记录' },
};

export const words = speak(english, chinese);
