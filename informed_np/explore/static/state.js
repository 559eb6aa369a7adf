// All that the user has entered. The tab keeps it, so a reload finds it and another tab does not.

const KEY = location.pathname;

export const noFiles = () => ({ files: [], roles: {}, choices: {}, scale: {}, group: null, others: {} });

/** `key` names the columns that it was entered for. */
export const noCurve = (key) => ({
  key,
  readings: [],
  earlier: null,
  source: null,
  knowledge: {},
  held: {},
  inputs: [],
  events: [],
  noEvents: false,
  expect: [],
  question: [],
  drafts: {},
  range: {},
  names: { x: "x", y: "y" },
  scale: {},
  choices: {},
  slip_guard: true,
  output: 0,
});

export const state = JSON.parse(sessionStorage.getItem(KEY)) ?? {
  view: null,
  training: noFiles(),
  fit: null,
  fitted: null,
  example: null,
  model: null,
  curve: null,
};

export const save = () => sessionStorage.setItem(KEY, JSON.stringify(state));

addEventListener("pagehide", save);
