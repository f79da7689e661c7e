// The second tap of a double tap would land on whatever control has taken the place of the first.

const doubleTapTime = 500;

export function ignoreDoubleTaps() {
  addEventListener('click', ({ detail, target }) => {
    if (detail === 0 || !(target instanceof Element && target.closest('a, button'))) return; // a key gives no detail
    document.body.classList.add('tapped');
    setTimeout(() => document.body.classList.remove('tapped'), doubleTapTime);
  });
}
