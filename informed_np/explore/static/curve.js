// The prediction of one curve: from all that was entered to the server, and from its answer to the page.

import { $, all, make, percent, showMessages } from "./dom.js";
import { control } from "./fields.js";
import { Grid, filled } from "./grid.js";
import { columns, isGeneral, model } from "./model.js";
import { options, pointTo } from "./options.js";
import { axes, draw, listen } from "./plot.js";
import * as readings from "./readings.js";
import * as sentences from "./sentences.js";
import { call, newest } from "./server.js";
import { save, state } from "./state.js";
import { fitAxes, isLogX, pin, showRange, span } from "./view.js";

let shown = null,
  advice = null,
  isPreparing = false;

const heldColumns = () => [...columns("x").slice(1), ...columns("input")];
const inputColumns = () => [columns("x")[0], ...columns("input")].map(({ name }) => name);
const eventColumns = () => [columns("x")[0].name, "amount", "duration"];

/** The server's `Curve`. With nothing to go on, the general model is not asked. */
function form() {
  const { curve } = state,
    rows = readings.wholeReadings(),
    expect = sentences.texts("expect");
  if (state.view !== "curve" || (isGeneral() && !rows.length && !expect.length)) return null;
  const given = (values, among) => among.map(({ name }) => [name, values[name]?.trim?.()]).filter(([, value]) => value);
  const events = curve.noEvents ? [] : filled(curve.events);
  return {
    model: state.model,
    readings: { columns: readings.readingColumns(), rows },
    span: span(),
    log_x: isLogX(),
    knowledge: given(curve.knowledge, columns("field")),
    held: given(curve.held, heldColumns()),
    inputs: columns("input").length ? { columns: inputColumns(), rows: filled(curve.inputs) } : null,
    events:
      columns("event").length && (events.length || curve.noEvents) ? { columns: eventColumns(), rows: events } : null,
    expect,
    questions: sentences.texts("question"),
    slip_guard: curve.slip_guard,
    scale: curve.scale,
    choices: curve.choices,
  };
}

const predict = newest("predict", form, (answer) => {
  if (state.view !== "curve") return;
  if (!answer || answer.lines) shown = answer;
  advice = null;
  $("#plot").classList.toggle("stale", Boolean(shown) && shown !== answer);
  $("#plot-note").textContent = !answer
    ? "Click to add readings, type or paste them, or say what you know."
    : answer.lines || answer.isLost
      ? ""
      : "There is no prediction until the error in red is put right.";
  for (const kind of ["expect", "question"]) sentences.showRows(kind, answer);
  placeMessages((answer?.messages ?? []).map(renumbered));
  $("#field-trust").replaceChildren(
    ...(answer?.trust == null ? [] : [sentences.trustOf(answer.trust), " in these facts, given the readings"]),
  );
  $("#command").textContent = answer?.command ?? "";
  $("#python").textContent = answer?.python ?? "";
  for (const button of all("[data-download]"))
    button.disabled = button.dataset.download === "model.zip" ? isGeneral() : !answer?.lines;
  redraw();
  showExamples();
  showAdvice(answer);
  $("#curve").ariaBusy = "false";
  showStatus();
  save();
  if (answer?.lines) advise();
  if (answer?.lines && !isPreparing) prepare();
});

const advise = newest(
  "advise",
  () => ($("#curve").ariaBusy === "true" ? null : form()),
  (answer) => {
    if (!answer?.ok) return;
    advice = answer;
    showAdvice(shown);
    redraw();
  },
);

async function prepare() {
  isPreparing = true;
  showStatus();
  while (form() && (await call("prepare", form())).is_preparing) await new Promise((done) => setTimeout(done, 1000));
  isPreparing = false;
  showStatus();
}

function changed() {
  $("#curve").ariaBusy = "true";
  readings.showReadingsHint();
  showStatus();
  save();
  predict();
}

function showStatus() {
  const shapes = shown?.shapes
    .filter(({ probability }) => probability > 0.05)
    .map(({ shape, probability }) => `${shape} ${percent(probability)}`);
  const isBusy = $("#curve").ariaBusy === "true";
  $("#curve").dataset.preparing = isPreparing;
  $("#status").textContent = isBusy
    ? isPreparing || !shown
      ? "Working. The first of each kind takes a few seconds…"
      : "Working…"
    : shapes?.length
      ? `Likeliest shapes: ${shapes.join(", ")}`
      : "";
}

function redraw() {
  const { output } = state.curve,
    { name } = columns("y")[output],
    own = (lines = []) => lines.filter((line) => isGeneral() || line.output === name);
  const lines = own(shown?.lines),
    training = model.curves.slice(0, 60).map(({ x, y }) => ({ x, y: y[output] }));
  fitAxes(shown, lines);
  const next =
    advice?.x == null || Number.isNaN(readings.start())
      ? null
      : axes.x.value(axes.x.position(advice.x) - readings.start());
  draw({ lines, training, bare: own(advice?.lines), next, marks: sentences.markOf });
  const [low, median, high] = ["q05", "q50", "q95"].map((layer) => lines.find((line) => line.layer === layer));
  const [a, b, c] = [median, low, high].map((line) => line?.y.at(-1)?.toPrecision(3));
  $("#plot").ariaLabel = median
    ? `The prediction of ${name}. At ${median.x.at(-1)} it is about ${a}, from ${b} to ${c}.`
    : "An empty plot";
}

function showAdvice(answer) {
  const aim = answer?.question?.length ? "your answers" : "the curve",
    x = advice?.x ?? null;
  const at =
    typeof x !== "number" ? x : Number.isFinite(readings.firstDate()) ? readings.cellOf(x) : Number(x.toPrecision(6));
  $("#next").replaceChildren(
    ...(x === null
      ? []
      : [make("b", {}, `Measure next at ${columns("x")[0].name} ${at}. `), `That would narrow ${aim} most.`]),
  );
  showMessages($("#next-messages"), advice?.messages);
}

/** The API counts the rows that it was sent, from 0. Those of the inputs come after all the targets. */
function renumbered(message) {
  const { curve } = state,
    [sent, among] =
      message.argument === "events" ? [filled(curve.events), curve.events] : [readings.wholeReadings(), curve.readings];
  const row = (whole, place, index) =>
    message.argument === "at" ? `${place}:` : `${place}, row ${among.indexOf(sent[index]) + 1}:`;
  return {
    ...message,
    text: message.text.replace(/^(In the (?:context|events|targets), column .*?), row (\d+):/, row),
  };
}

/** Each goes beside its field or sentence, or else in its section, or else under the plot. */
function placeMessages(messages) {
  const places = all("#curve [data-about]").filter((place) => !place.closest("[hidden]"));
  const itemsOf = (place) => place.items ?? (place.dataset.item === undefined ? null : [place.dataset.item]);
  const placed = Map.groupBy(messages, ({ argument, item }) => {
    const own = places.filter((place) => place.dataset.about === argument);
    return (
      own.find((place) => itemsOf(place)?.includes(item)) ??
      own.find((place) => !itemsOf(place) && !place.closest("li")) ??
      places[0]
    );
  });
  for (const place of places) showMessages(place, placed.get(place));
  // These options show only while they are set, or a message names them.
  for (const option of all("#reading-options .option")) {
    const input = $("input, select", option),
      isSet = input.type === "checkbox" ? !input.checked : Boolean(input.value);
    option.hidden =
      !isSet && input !== document.activeElement && !messages.some(({ text }) => text.includes(option.dataset.flag));
  }
  pointTo(messages, $("#general-options"));
}

const subject = () => (columns("y").length > 1 ? `${columns("y")[state.curve.output].name} ` : "");

/** With numbers that suit the plot. */
function showExamples() {
  const median = shown?.lines.find(
    ({ layer, output }) => layer === "q50" && (isGeneral() || output === columns("y")[state.curve.output].name),
  );
  const y = (share) => axes.y.cell(share),
    x = (share) => axes.x.cell(share),
    it = subject();
  const [first, last] = median ? [median.y[0], median.y.at(-1)].map((value) => axes.y.share(value)) : [0.1, 0.7];
  const rough = (share) => Number(Number(y(Math.min(Math.max(share, 0.1), 0.9))).toPrecision(2));
  sentences.showExamples("expect", [
    `${it}never ${last < first ? "rises" : "falls"}`,
    `${it}ends between ${y(Math.max(last - 0.05, 0.06))} and ${y(last + 0.05)}`,
    isGeneral() ? "logistic" : `${it}has one peak`,
  ]);
  const level = rough((first + 2 * last) / 3);
  sentences.showExamples("question", [
    `when will ${it || "it "}pass ${level}?`,
    `${it}value at ${x(0.75)}`,
    `${it}peak above ${level}`,
    ...model.parameters.slice(0, 3),
  ]);
}

function boxed([x0, x1], [y0, y1]) {
  pin();
  const name = axes.x.type === "date" ? "" : "x ";
  const place = x0 === x1 ? `at ${name}${x0}` : `at some point from ${name}${x0} to ${x1}`;
  sentences.add("expect", `${subject()}between ${y0} and ${y1} ${place}`, { x0, x1, y0, y1 });
}

async function download(name) {
  const answer = name === "model.zip" ? await call("model", state.model) : await call("download", [name, form()]);
  showMessages($("#download-messages"), answer.messages);
  if (!answer.blob) return;
  const href = URL.createObjectURL(answer.blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function generalOptions() {
  const { names, scale } = state.curve;
  const named = (role) =>
    make(
      "label",
      { className: "option" },
      `Name of ${role}`,
      make("input", {
        value: names[role],
        onchange: ({ target }) => {
          names[role] = target.value.trim();
          readings.showReadings();
          showRange(changed, rebuild);
          changed();
        },
      }),
    );
  return make(
    "details",
    {},
    make("summary", {}, "What x and y are"),
    named("x"),
    named("y"),
    options(["y_kind", "y_range", "log_y"], scale, changed),
  );
}

/** Draw every control from the state. */
function rebuild() {
  const { curve } = state;
  for (const { name, low } of columns("x").slice(1)) curve.held[name] ??= String(low);
  readings.showReadings();
  $("#general-options").replaceChildren(...(isGeneral() ? [generalOptions()] : []));
  $("#reading-options").replaceChildren(
    ...options(["slip_guard"], curve, changed),
    ...options(["censored", "missing", "decimal", "date_order"], curve.choices, changed),
  );
  all("#reading-options .option").forEach((option) => (option.hidden = true));
  $("#fields-card").hidden = !columns("field").length;
  $("#fields").replaceChildren(
    ...columns("field").map((column) => control(column, curve.knowledge, "knowledge", changed)),
  );
  $("#inputs-card").hidden = !heldColumns().length;
  $("#held").replaceChildren(...heldColumns().map((column) => control(column, curve.held, "at", changed)));
  $("#inputs").hidden = $("#inputs-card .hint").hidden = !columns("input").length;
  new Grid($("#inputs"), "input", inputColumns(), curve.inputs, changed);
  $("#events-card").hidden = !columns("event").length;
  new Grid($("#events"), "event", eventColumns(), curve.events, changed);
  const onchange = ({ target }) => {
    curve.noEvents = target.checked;
    changed();
  };
  $("#no-events").replaceChildren(
    make(
      "label",
      { className: "option tick" },
      make("input", { type: "checkbox", checked: curve.noEvents, onchange }),
      "There are no events at all",
    ),
  );
  for (const kind of ["expect", "question"]) sentences.showEntries(kind);
  showRange(changed, rebuild);
  changed();
}

export function showCurve() {
  shown = advice = null;
  rebuild();
  redraw();
}

export function setUpCurve() {
  readings.setUpReadings(changed, rebuild);
  sentences.setUpSentences(changed);
  const added = (x, y) => {
    pin();
    readings.addReading(x, y);
  };
  listen({ added, removed: readings.removeReading, boxed });
  for (const button of all("[data-download]")) button.onclick = () => download(button.dataset.download);
}
