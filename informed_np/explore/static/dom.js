// Building elements. Users' text only ever becomes a text node or a property, and never markup.

export const $ = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  element.append(...children.flat().filter((child) => child || child === 0));
  for (const [name, value] of Object.entries(properties)) {
    if (name === "list" || name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

/** `choices` are pairs of a value and its label. */
export function select(choices, value, properties) {
  const options = choices.map(([value, label]) => make("option", { value }, label));
  return make("select", { ...properties, value: value ?? "" }, options);
}

export function removeButton(what, onclick) {
  return make("button", { className: "remove", type: "button", ariaLabel: what, title: what, onclick }, "×");
}

export function showMessages(place, messages = []) {
  const lines = messages.map(({ level, text }) => make("p", { className: level }, text));
  // A screen reader would say an unchanged one again.
  if (place.textContent !== lines.map((line) => line.textContent).join("")) place.replaceChildren(...lines);
}

export function percent(chance) {
  return chance > 0.99 ? "over 99%" : chance < 0.01 ? "under 1%" : `${Math.round(100 * chance)}%`;
}
