// The curve's readings: typed, pasted, clicked, or taken from a file or a training curve.

import { Axis } from "./axes.js";
import { $, make, select, showMessages } from "./dom.js";
import { Grid, filled } from "./grid.js";
import { columns, isGeneral, model } from "./model.js";
import { CHOICES, options, pointTo } from "./options.js";
import { hasHeader } from "./pasting.js";
import { call, upload } from "./server.js";
import { state } from "./state.js";

const CALENDAR = new Axis("date", "");
let grid, changed, rebuilt;

export const readingColumns = () => columns("x", "y", "input").map(({ name }) => name);

/** A row counts once it has its x and a y. Until then it is being typed. */
export function wholeReadings() {
  const firstY = columns("x").length,
    outputs = columns("y").length;
  return state.curve.readings.filter(
    (row) => row[0].trim() && row.slice(firstY, firstY + outputs).some((cell) => cell.trim()),
  );
}

/**
 * A model may count x from the first reading, and so does its plot. This is that reading's x, or NaN if only the API can
 * read its cell. Beside dates the API takes hours since the first, so for those it is 0.
 */
export function start() {
  const xs = wholeReadings().map((row) => Number(row[0]));
  return model.since_start && xs.length && Number.isNaN(firstDate()) ? Math.min(...xs) : 0;
}

export function firstDate() {
  const dates = wholeReadings().map(([x]) =>
    /^\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?$/.test(x) ? CALENDAR.position(x) : NaN,
  );
  return model.since_start && dates.length ? Math.min(...dates) : NaN;
}

/** An x of the plot, as the readings are written. */
export function cellOf(x) {
  if (Number.isNaN(firstDate())) return start() ? String(Number((start() + Number(x)).toPrecision(12))) : x;
  const step = columns("x")[0].high > 240 ? 24 : 1 / 60;
  return CALENDAR.value(firstDate() + Math.round(Math.round(x / step) * step * 3_600_000));
}

/** For Undo. */
function remember(...others) {
  state.curve.earlier = structuredClone(
    Object.fromEntries(["readings", ...others].map((name) => [name, state.curve[name]])),
  );
}

function undo() {
  const { earlier } = state.curve;
  remember(...Object.keys(earlier));
  Object.assign(state.curve, earlier);
  rebuilt();
}

/** The facts and events that came with the readings of a file go with them. */
function forgetLoaded() {
  const { curve } = state;
  remember("knowledge", "events", "loaded", "names", "range");
  for (const name of curve.loaded?.fields ?? []) delete curve.knowledge[name];
  if (curve.loaded?.hasEvents) curve.events = [];
  curve.loaded = null;
}

/** A view that clicks have pinned follows the readings again. */
function unpin() {
  const { range } = state.curve;
  for (const name of range.pinned ?? []) $(`#range [name=${name}]`).value = range[name] = "";
  range.pinned = [];
}

function replace(rows) {
  remember();
  grid.replace(rows);
}

export function addReading(x, y) {
  if (Number.isNaN(start())) {
    const text =
      "The plot counts from the first reading, and it can't place yours as they are written. So type this one too.";
    return showMessages($("#source-messages"), [{ level: "warning", text }]);
  }
  const row = readingColumns().map(() => "");
  row[0] = cellOf(x);
  row[columns("x").length + state.curve.output] = y;
  replace([...filled(state.curve.readings), row]);
}

/** By its number among those that were drawn. If the API left some out, the numbers are not the rows'. */
export function removeReading(index, drawn) {
  const whole = wholeReadings();
  if (whole.length === drawn) replace(state.curve.readings.filter((row) => row !== whole[index]));
}

export async function loadFile(file) {
  const answer = await upload(file);
  showMessages($("#source-messages"), answer.messages);
  if (answer.ok) await load({ file: answer.id, name: file.name });
}

export function paste(text) {
  if (hasHeader(text)) return loadFile(new File([text], "pasted.txt"));
  remember();
  unpin();
  grid.paste(text, state.curve.readings.length, 0);
}

/** One task of a file, or without one of the training curves, replaces the readings. */
export async function load(chosen) {
  const { curve } = state,
    source = (curve.source = { task: null, roles: {}, choices: {}, ...chosen });
  const { file, task, roles, choices } = source;
  const answer = await call("readings", { model: state.model, file, task, roles, choices });
  if (curve.source !== source) return;
  Object.assign(source, { messages: answer.messages, tasks: answer.tasks, task: answer.task });
  if (answer.ok) {
    forgetLoaded();
    unpin();
    if (isGeneral())
      for (const role of ["x", "y"]) curve.names[role] = answer.columns.find((each) => each.role === role).name;
    const rowsOf = (cells) => cells[0].map((_, row) => cells.map((column) => column?.[row] ?? ""));
    curve.readings = rowsOf(readingColumns().map((name) => answer.readings[name]));
    Object.assign(curve.knowledge, answer.knowledge);
    curve.loaded = { fields: Object.keys(answer.knowledge), hasEvents: answer.events[0].length > 0 };
    if (curve.loaded.hasEvents) [curve.events, curve.noEvents] = [rowsOf(answer.events), false];
  }
  rebuilt();
}

function showSource() {
  const { source } = state.curve,
    place = $("#source"),
    focused = place.contains(document.activeElement) && document.activeElement.name;
  showMessages($("#source-messages"), source?.messages);
  if (!source) return place.replaceChildren();
  const again = () => load(source);
  const chooser =
    source.tasks?.length > 1 &&
    make(
      "label",
      { className: "option" },
      `Which curve of ${source.name}`,
      select(
        source.tasks.map((task) => [task, task]),
        source.task,
        { name: "which", onchange: ({ target }) => load({ ...source, task: target.value }) },
      ),
    );
  const more = source.file
    ? make(
        "details",
        {},
        make("summary", {}, `How to read ${source.name}`),
        isGeneral() && options(["task", "x", "y"], source.roles, again),
        options(["layout", ...CHOICES], source.choices, again),
      )
    : make(
        "p",
        { className: "hint" },
        "The model has learnt from this curve, so it predicts it better than a new one.",
      );
  place.replaceChildren(...[chooser, more].filter(Boolean));
  pointTo(source.messages ?? [], place);
  if (focused) {
    $(`[name=${focused}]`, place)?.closest("details")?.setAttribute("open", "");
    $(`[name=${focused}]`, place)?.focus();
  }
}

export function showReadings() {
  const pasted = (text) => {
    if (hasHeader(text)) {
      paste(text);
      return true;
    }
    remember();
    unpin();
    return false;
  };
  grid = new Grid($("#readings"), "reading", readingColumns(), state.curve.readings, changed, pasted);
  $("#from-training").hidden = !model.curves.length;
  showSource();
}

export function showReadingsHint() {
  const unfinished = filled(state.curve.readings).length - wholeReadings().length;
  $("#undo-readings").disabled = !state.curve.earlier;
  $("#readings-hint").textContent = unfinished
    ? `${unfinished} row(s) lack their x or y, and are not used yet.`
    : `Type them, or paste them from a spreadsheet.${model.since_start ? " The plot counts from the first one." : ""}`;
}

/** `whenRebuilt` also draws all the controls anew. */
export function setUpReadings(whenChanged, whenRebuilt) {
  [changed, rebuilt] = [whenChanged, whenRebuilt];
  $("#from-training").onclick = () => load({ file: null, name: "the training curves" });
  $("#undo-readings").onclick = undo;
  $("#clear-readings").onclick = () => {
    forgetLoaded();
    Object.assign(state.curve, { source: null, readings: [] });
    rebuilt();
  };
}
