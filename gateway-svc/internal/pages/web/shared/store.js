// Remembers values in the browser. Where storage is refused, they last until the next reload.

/**
 * @template T
 * @param {string} name
 * @param {'sessionStorage' | 'localStorage'} area
 */
export function stored(name, area = 'sessionStorage') {
  const key = `seckill:${name}`;
  /** @type {T | null} */
  let value = null;
  try {
    value = JSON.parse(globalThis[area].getItem(key) ?? 'null');
  } catch {}
  return {
    get: () => value,
    /** @param {T | null} next */
    set(next) {
      value = next;
      try {
        if (next === null) globalThis[area].removeItem(key);
        else globalThis[area].setItem(key, JSON.stringify(next));
      } catch {}
    },
  };
}
