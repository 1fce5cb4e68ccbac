// Makes elements, and changes them in place. A string is always text, never markup.

/** @typedef {Node | string | number | false | null | undefined} Piece */
/** @typedef {Piece | Piece[] | (Piece | Piece[])[]} Content */
/**
 * True is a bare attribute, and false, null and undefined are none. `key` names a row that
 * `update` must not confuse with another.
 * @typedef {Record<string, string | number | boolean | null | undefined | (() => unknown)>} Traits
 */

/** @param {Content[]} content */
function nodesOf(content) {
  return content.flat(2)
    .filter((piece) => piece !== false && piece != null && piece !== "")
    .map((piece) => (piece instanceof Node ? piece : new Text(String(piece))));
}

/**
 * @template {HTMLElement | SVGElement} Made
 * @param {Made} made @param {Traits} traits @param {Content[]} content
 */
function furnish(made, traits, content) {
  for (const [name, value] of Object.entries(traits)) {
    if (typeof value === "function") made.onclick = () => void value();
    else if (value === false || value == null) continue;
    else made.setAttribute(name === "key" ? "data-key" : name, value === true ? "" : String(value));
  }
  made.append(...nodesOf(content));
  return made;
}

/**
 * An HTML element. The only trait that may be a function is `onclick`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Traits} traits @param {Content[]} content
 */
export function h(tag, traits = {}, ...content) {
  return furnish(document.createElement(tag), traits, content);
}

/** @param {string} tag @param {Traits} traits @param {Content[]} content */
export function svg(tag, traits = {}, ...content) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), traits, content);
}

/** An element of index.html. @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Node} node */
function identityOf(node) {
  return `${node.nodeName} ${(node instanceof Element && node.getAttribute("data-key")) || ""}`;
}

/** @param {Node} old @param {Node} fresh */
function imitate(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  /** @type {HTMLElement} */ (old).onclick = /** @type {HTMLElement} */ (fresh).onclick;
  adopt(old, [...fresh.childNodes]);
}

/** @param {Element} parent @param {Node[]} wanted */
function adopt(parent, wanted) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const old of parent.childNodes) {
    const identity = identityOf(old);
    if (!spare.get(identity)?.push(old)) spare.set(identity, [old]);
  }
  const kept = wanted.map((fresh) => {
    const old = spare.get(identityOf(fresh))?.shift();
    if (old) imitate(old, fresh);
    return old ?? fresh;
  });
  for (const unused of [...spare.values()].flat()) unused.remove();
  let next = parent.firstChild;
  for (const node of kept) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * Makes `parent` show `content`, which must be newly made, by changing only what differs. So the
 * focus, a selection and a click under way all survive a live update.
 * @param {Element} parent @param {Content[]} content
 */
export function update(parent, ...content) {
  const focused = document.activeElement;
  adopt(parent, nodesOf(content));
  if (!(focused instanceof HTMLElement) || focused === document.activeElement) return;
  // It was moved or removed. The next Tab should go on from here, and not from the top.
  if (!focused.isConnected) parent.setAttribute("tabindex", "-1");
  /** @type {HTMLElement} */ (focused.isConnected ? focused : parent).focus({preventScroll: true});
}
