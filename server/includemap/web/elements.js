// Makes the elements of a page. Workspace text enters only as text nodes.

/**
 * @param {string} tag
 * @param {string} kind its classes
 * @param {(Node | string)[]} children
 */
export function html(tag, kind, ...children) {
  const created = document.createElement(tag);
  created.className = kind;
  created.append(...children);
  return created;
}

/**
 * @param {string} kind
 * @param {() => void} act
 * @param {(Node | string)[]} children
 */
export function button(kind, act, ...children) {
  const created = html("button", kind, ...children);
  created.addEventListener("click", act);
  return created;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(SVGElement | string)[]} children
 */
export function svg(tag, attributes, ...children) {
  const created = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => created.setAttribute(name, String(value)));
  created.append(...children);
  return created;
}

/**
 * A sentence, with what it has in backticks set as code.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? html("code", "", part) : part));
}

/**
 * A path, with its folder fainter than its name.
 * @param {string} path
 */
export function pathParts(path) {
  const cut = path.lastIndexOf("/") + 1;
  return [html("span", "folder", path.slice(0, cut)), html("span", "name", path.slice(cut))];
}
