// A control for each field or input, which suits its kind and can be left unknown.

import { make, removeButton, select } from "./dom.js";

const short = (value) => (typeof value === "number" ? String(Number(value.toPrecision(6))) : value);

/** It edits `values[column.name]`. `argument` says which of the API's messages belong beside it. */
export function control(column, values, argument, changed) {
  const { name, kind, unit, low, high, levels } = column,
    id = `${argument}-${crypto.randomUUID()}`;
  const set = (value) => {
    values[name] = value;
    show();
    changed();
  };
  const typed = {
    id,
    onchange: ({ target }) => set(target.value),
    oninput: ({ target }) => (values[name] = target.value),
  };
  const range = low === null || kind === "text" ? "" : `Training saw ${short(low)} to ${short(high)} ${unit}`.trim();
  const entry =
    kind === "category"
      ? select([["", "unknown"], ...levels.map((level) => [level, level])], "", typed)
      : kind === "text"
        ? make("textarea", { ...typed, rows: 2, placeholder: "unknown" })
        : make("input", {
            ...typed,
            placeholder: "unknown",
            title: range,
            autocomplete: "off",
            ...(kind === "date" && low?.length === 10 && { type: "date" }),
          });
  const slider = kind === "number" && low < high && sliderFor(column, range, set);
  const forget = removeButton(`Leave ${name} unknown`, () => {
    set("");
    entry.focus();
  });
  function show() {
    entry.value = values[name] ?? "";
    forget.style.visibility = entry.value ? "" : "hidden";
    if (!slider) return entry.classList.add("alone");
    slider.classList.toggle("unknown", !entry.value);
    slider.value = entry.value ? parseFloat(entry.value) : (low + high) / 2;
  }
  show();
  const label = make("label", { htmlFor: id }, name, unit && !name.includes(unit) && ` (${unit})`);
  const messages = make("div", { className: "messages", "data-about": argument, "data-item": name });
  return make("div", { className: "field" }, make("div", {}, label, entry, slider, forget), messages);
}

function sliderFor({ name, low, high }, title, set) {
  const isWhole = Number.isInteger(low) && Number.isInteger(high) && high - low >= 4;
  const step = Math.max(10 ** Math.floor(Math.log10((high - low) / 30)), isWhole ? 1 : 0);
  const [min, max] = [Math.ceil(low / step - 1e-9) * step, Math.floor(high / step + 1e-9) * step].map((end) =>
    Number(end.toPrecision(12)),
  );
  return make("input", {
    type: "range",
    min,
    max,
    step,
    title,
    ariaLabel: `${name}, from ${min} to ${max}`,
    oninput: ({ target }) => set(target.value),
  });
}
