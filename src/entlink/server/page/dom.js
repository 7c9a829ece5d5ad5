// Building elements. Every string becomes a text node or an attribute, so nothing is ever read as markup.

export const $ = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const note = (text) => html("p", { class: "note" }, text);

export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export function percent(score) {
  if (score > 0.99 && score < 1) return ">99%";
  return score < 0.005 ? "<1%" : `${Math.round(100 * score)}%`;
}

export function bar(share, kind = "") {
  const fill = html("i", {});
  fill.style.width = `${100 * share}%`;
  return html("span", { class: `bar ${kind}`, "aria-hidden": true }, fill);
}

// An entity's name, linked if its address is a web page's: a catalogue may hold "javascript:".
export function named(entity) {
  const name = html("bdi", {}, entity.name);
  return /^https?:\/\//.test(entity.url ?? "") ? html("a", { href: entity.url, target: "_blank" }, name) : name;
}
