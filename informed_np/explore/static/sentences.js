// The lists of statements (`expect`) and of questions, each with how it was read.

import { $, all, make, percent, removeButton } from "./dom.js";
import { save, state } from "./state.js";

const COLOURS = { expect: ["#b45f00", "#8a6d00", "#a8231a", "#6b4f3a"], question: ["#a1358a", "#5b3fb5", "#00707c"] };
const NOUNS = { expect: "statement", question: "question" };
let changed;

export const texts = (kind) => [
  ...new Set(state.curve[kind].filter(({ on, text }) => on && text).map(({ text }) => text)),
];

/** The entry that a sentence of the API's is, or else is a part of. */
export function entryOf(kind, text) {
  const entries = state.curve[kind].filter(({ on }) => on);
  return (
    entries.find((each) => each.text === text) ?? entries.find((each) => each.rows?.some((row) => row.text === text))
  );
}

export function markOf(kind, text) {
  const entry = entryOf(kind, text);
  return { colour: entry ? colourOf(kind, state.curve[kind].indexOf(entry)) : "#59626e", box: entry?.box };
}

const colourOf = (kind, index) => COLOURS[kind][index % COLOURS[kind].length];

export function add(kind, text, box) {
  const same = state.curve[kind].find((each) => each.text === text);
  if (same) same.on = true;
  else state.curve[kind].push({ text, on: true, box });
  showEntries(kind);
  changed();
}

export function showEntries(kind) {
  $(`#${kind}-text`).value = state.curve.drafts[kind] ?? "";
  $(`#${kind} .entries`).replaceChildren(
    ...state.curve[kind].map((entry, index) => {
      const noun = `${NOUNS[kind]} ${index + 1}`;
      const edited = (changes) => {
        Object.assign(entry, changes);
        showReading(item, entry);
        changed();
      };
      const item = make(
        "li",
        {},
        make(
          "div",
          {},
          make("input", {
            type: "checkbox",
            checked: entry.on,
            ariaLabel: `Use ${noun}`,
            title: "Switch it off to compare",
            onchange: ({ target }) => edited({ on: target.checked }),
          }),
          make("input", {
            value: entry.text,
            ariaLabel: `Text of ${noun}`,
            onchange: ({ target }) => edited({ text: target.value.trim(), box: null, rows: null }),
          }),
          removeButton(`Remove ${noun}`, () => {
            state.curve[kind].splice(index, 1);
            showEntries(kind);
            $(`#${kind}-text`).focus();
            changed();
          }),
        ),
        make("div", { className: "reading" }),
        make("div", { className: "messages", "data-about": kind }),
      );
      item.style.setProperty("--colour", colourOf(kind, index));
      showReading(item, entry);
      return item;
    }),
  );
}

function showReading(item, { on, rows, isRepeat }) {
  item.classList.toggle("off", !on);
  const lines = (rows ?? []).flatMap(({ read_as, trust, answer }) => [
    on && answer && make("p", { className: "answer" }, answer),
    make("p", { className: "hint" }, `Read as: ${read_as}. `, on && trust !== undefined && trustOf(trust)),
  ]);
  const remark = !on ? "Switched off." : isRepeat && "Another statement says the same.";
  $(".reading", item).replaceChildren(
    ...[...lines, remark && make("p", { className: "hint" }, remark)].filter(Boolean),
  );
}

export function trustOf(trust) {
  const title = "The probability that this is right, given the readings";
  return make(
    "span",
    { className: "trust", title },
    make("meter", { value: trust, low: 0.5, optimum: 1, ariaHidden: "true" }),
    ` Trust ${percent(trust)}`,
  );
}

/** Give each entry its rows of an answer, and its place for messages the sentences that those may name. */
export function showRows(kind, answer) {
  const items = all(`#${kind} .entries li:not(.kept)`),
    rows = answer?.[kind] ?? [];
  state.curve[kind].forEach((entry, index) => {
    if (entry.on) entry.rows = rows.filter((row) => row.entry === entry.text);
    entry.isRepeat =
      Boolean(answer?.lines) &&
      !entry.rows?.length &&
      !answer.messages.some(({ item }) => item === entry.text) &&
      Boolean(entry.text);
    $(".messages", items[index]).items = entry.on ? [entry.text, ...entry.rows.map(({ text }) => text)] : [];
    showReading(items[index], entry);
  });
  all(`#${kind} .kept`).forEach((item) => item.remove());
  for (const row of rows.filter(({ entry }) => entry === null)) {
    const item = make(
      "li",
      { className: "kept" },
      make("div", {}, `The model's own: ${row.text}`),
      make("div", { className: "reading" }),
    );
    showReading(item, { on: true, rows: [row] });
    $(`#${kind} .entries`).append(item);
  }
}

/** Sentences to start from. One goes into the box, to be changed or sent. */
export function showExamples(kind, examples) {
  const place = $(`#${kind} .examples`),
    input = $(`#${kind}-text`);
  if (place.contains(document.activeElement)) return;
  const links = examples.map((text) =>
    make(
      "button",
      {
        className: "link",
        onclick: () => {
          input.value = state.curve.drafts[kind] = text;
          input.focus();
        },
      },
      text,
    ),
  );
  place.replaceChildren("Such as: ", ...links.flatMap((link, index) => (index ? [" · ", link] : [link])));
}

export function setUpSentences(whenChanged) {
  changed = whenChanged;
  for (const kind of Object.keys(NOUNS)) {
    const input = $(`#${kind}-text`);
    input.oninput = () => {
      state.curve.drafts[kind] = input.value;
      save();
    };
    $(`#${kind} form`).onsubmit = (event) => {
      event.preventDefault();
      state.curve.drafts[kind] = "";
      if (input.value.trim()) add(kind, input.value.trim());
    };
  }
}
