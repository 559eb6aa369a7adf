// Controls for the API's arguments. Each shows its flag, by which the API's messages call it.

import { all, make, select } from "./dom.js";

const AUTOMATIC = ["", "automatic"];
const same = (...values) => values.map((value) => [value, value]);
const OPTIONS = {
  task: { label: "Curve's name", isColumn: true },
  x: { label: "x", isColumn: true },
  y: { label: "y", isColumn: true },
  layout: {
    label: "Layout",
    choices: [
      AUTOMATIC,
      ["long", "a row for each reading"],
      ["rows", "a row for each curve"],
      ["columns", "a column for each curve"],
    ],
  },
  since_start: { label: "Count x from each curve's start", isTick: true },
  block: { label: "Sheet or block", isList: true, example: "its name, number or all" },
  where: { label: "Only these rows", isList: true, example: "read=OD600; hour<=24" },
  missing: { label: "Marks for a gap", isList: true, example: "-999; n.d." },
  censored: { label: "Marks for a limit", isList: true, example: "BLQ=<0.05" },
  decimal: { label: "Decimal mark", choices: [AUTOMATIC, ...same("point", "comma")] },
  date_order: {
    label: "Order of dates",
    choices: [AUTOMATIC, ["dmy", "day first"], ["mdy", "month first"], ["ymd", "year first"]],
  },
  group: { label: "Batch of near twins", isColumn: true, example: "none" },
  y_kind: {
    label: "Kind of y",
    choices: [AUTOMATIC, ["real", "any number"], ...same("positive", "count", "proportion")],
  },
  y_range: { label: "Bounds of y", example: "1,9" },
  log_y: { label: "Model the logarithm of y", isTick: true },
  slip_guard: {
    label: "Outweigh a reading that nothing explains",
    isTick: true,
    flag: "--no-slip-guard",
    unflagged: true,
  },
};
export const CHOICES = ["block", "where", "missing", "censored", "decimal", "date_order"];

/** A control for each name, which edits that property of `values`. An empty one leaves it out. */
export function options(names, values, changed) {
  return names.map((name) => {
    const {
      label,
      choices,
      isTick,
      isList,
      isColumn,
      example,
      flag = `--${name.replace("_", "-")}`,
      unflagged,
    } = OPTIONS[name];
    const onchange = ({ target }) => {
      const parts = target.value
        .split(";")
        .map((part) => part.trim())
        .filter(Boolean);
      values[name] = isTick ? target.checked : !parts.length ? undefined : isList ? parts : target.value.trim();
      changed();
    };
    const value = [values[name] ?? []].flat().join("; ");
    const control = isTick
      ? make("input", { type: "checkbox", name, checked: Boolean(values[name]), onchange })
      : choices
        ? select(choices, value, { name, onchange })
        : make("input", {
            name,
            value,
            onchange,
            placeholder: example ?? "automatic",
            ...(isColumn && { list: "column-names" }),
          });
    const words = make("span", {}, `${label} `, make("code", {}, unflagged ? `off: ${flag}` : flag));
    return make(
      "label",
      { className: `option${isTick ? " tick" : ""}`, "data-flag": flag },
      isTick ? [control, words] : [words, control],
    );
  });
}

/** Bring out the controls that some messages name. */
export function pointTo(messages, within) {
  const flags = new Set(messages.flatMap(({ text }) => text.match(/--[a-z-]+/g) ?? []));
  for (const option of all(".option", within)) {
    if (option.classList.toggle("named", flags.has(option.dataset.flag)))
      option.closest("details")?.setAttribute("open", "");
  }
}
