// Chooses between English and Simplified Chinese.

import { h } from './dom.js';
import { stored } from './store.js';

/** @type {ReturnType<typeof stored<string>>} */
const choice = stored('language', 'localStorage');

const isChinese = () => (choice.get() ?? navigator.languages.find((tag) => /^(en|zh)\b/.test(tag)) ?? 'en').startsWith('zh');

/**
 * Sets the page's language, and returns its words.
 * @template Words
 * @param {Words} english
 * @param {Words} chinese
 */
export function speak(english, chinese) {
  document.documentElement.lang = isChinese() ? 'zh-Hans' : 'en';
  return isChinese() ? chinese : english;
}

export function languageButton() {
  const [lang, name] = isChinese() ? ['en', 'English'] : ['zh-Hans', '中文'];
  const onclick = () => {
    choice.set(lang);
    location.reload();
  };
  return h('button.quiet', { lang, onclick }, name);
}
