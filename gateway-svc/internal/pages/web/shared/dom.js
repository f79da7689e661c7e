// Builds elements and keeps them up to date. Nothing here parses markup, so users' text stays text.

/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => void)>} Attributes */

const handlers = /** @type {const} */ (['onclick', 'onsubmit', 'oninput', 'onchange']);

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') Reflect.set(element, name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? '' : String(value));
  }
  element.append(...children.map(toNode));
  return element;
}

/**
 * Returns an element. The tag may be followed by classes, as in 'p.hint'.
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split('.');
  return fill(document.createElement(name), { class: classes.join(' ') || undefined, ...attributes }, children);
}

/**
 * An absent child keeps its place, so that those after it are matched with their old selves.
 * @param {Child} child
 */
const toNode = (child) => (child instanceof Node ? child : document.createTextNode(child || ''));

/**
 * Makes parent's children like these, and keeps each element whose tag and data-key are the same.
 * So a live view leaves focus, selection and typed text alone.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function patch(parent, ...children) {
  const old = [...parent.childNodes];
  for (const [i, fresh] of children.map(toNode).entries()) {
    if (i < old.length) update(old[i], fresh);
    else parent.append(fresh);
  }
  for (const extra of old.slice(children.length)) extra.remove();
}

/** @param {ChildNode} old @param {Node} fresh */
function update(old, fresh) {
  if (old === fresh) return;
  if (old instanceof Text && fresh instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (old instanceof Element && fresh instanceof Element && identity(old) === identity(fresh)) {
    for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name) && name !== 'open') old.removeAttribute(name);
    for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    for (const name of handlers) Reflect.set(old, name, Reflect.get(fresh, name));
    patch(old, ...fresh.childNodes);
  } else {
    old.replaceWith(fresh);
  }
}

/** @param {Element} element */
const identity = (element) => `${element.tagName} ${element.getAttribute('data-key')}`;

/**
 * Returns a handler for a form's submit event.
 * @param {(values: Record<string, string>) => void} take
 * @returns {(event: Event) => void}
 */
export const submitted = (take) => (event) => {
  event.preventDefault();
  take(valuesOf(/** @type {HTMLFormElement} */ (event.target)));
};

/** @param {HTMLFormElement} form */
export const valuesOf = (form) => Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]));

/**
 * Returns a list of names and values, without those that have no value.
 * @param {[string, Child][]} pairs
 */
export const facts = (pairs) =>
  h('dl.facts', {}, ...pairs.map(([name, value]) => value && h('div', {}, h('dt', {}, name), h('dd', {}, value))));
