// The user's files: the curves as read, the corrections, and the fit.

import { Axis, LAYOUT, asText, suitsLog, titleOf } from "./axes.js";
import { $, make, removeButton, select, showMessages } from "./dom.js";
import { CHOICES, options, pointTo } from "./options.js";
import { call, newest } from "./server.js";
import { save, state } from "./state.js";

const ROLES = [
  ["readings", "the curves"],
  ["knowledge", "facts or a map"],
  ["events", "doses or events"],
];
const USES = [
  ["unused", "not used"],
  ["field", "a fact"],
  ["first", "a fact: its first value"],
  ["input", "an input"],
];
const KINDS = ["number", "category", "text", "time", "duration", "minutes", "date", "day_of_year", "ratio"];
const COLOURS = [
  "#0072b2",
  "#d55e00",
  "#009e73",
  "#cc79a7",
  "#e69f00",
  "#56b4e9",
  "#882255",
  "#117733",
  "#999933",
  "#332288",
  "#000000",
  "#8a8f98",
];
let read = null,
  whenFitted;

/** A first guess from the name, which the list of files shows and can correct. */
export function addFile(id, name) {
  const others = state.training.files.filter((file) => file.name !== name);
  const role = /map|grid|layout|facts|knowledge|meta/i.test(name)
    ? "knowledge"
    : /^(dos(es|ing)|events)\b/i.test(name)
      ? "events"
      : "readings";
  state.training.files = [...others, { id, name, role }];
}

/** `others` holds the use of each column but x and y, once the user has changed one. */
function form() {
  const { files, roles, choices, scale, group, others } = state.training;
  const used = (as) => Object.keys(others).filter((name) => others[name] === as);
  const chosen = Object.keys(others).length
    ? { fields: used("field"), inputs: used("input"), first_value: used("first") }
    : {};
  return files.length
    ? { files: files.map(({ id, role }) => ({ id, role })), roles: { ...roles, ...chosen }, choices, scale, group }
    : null;
}

const reread = newest("read", form, (answer) => {
  read = answer?.ok ? answer : null;
  $("#files").ariaBusy = "false";
  const areSeveral = answer && !answer.ok && state.training.files.filter(({ role }) => role === "readings").length > 1;
  const hint = {
    level: "warning",
    text: "Is one of these files a plate map or a table of facts? Then say so beside its name.",
  };
  showMessages($("#read-messages"), [...(answer?.messages ?? []), ...(areSeveral ? [hint] : [])]);
  pointTo(answer?.messages ?? [], $("#files"));
  $("#read-plot").hidden = $("#account-card").hidden = $("#read-outputs").hidden = !read;
  if (read) showRead();
  showColumns();
  showFit();
});

function changed() {
  if (state.fit) call("cancel", state.fit);
  if (state.fitted?.model) state.outdated = state.fitted.model;
  state.fitted = state.fit = state.example = null;
  save();
  refresh();
}

function refresh() {
  $("#files").ariaBusy = "true";
  showFit();
  reread();
}

function showRead(output = 0) {
  const [x, ys] = [read.columns.find(({ role }) => role === "x"), read.columns.filter(({ role }) => role === "y")];
  const xaxis = new Axis(x.kind === "date" ? "date" : suitsLog(x) ? "log" : "linear", titleOf(x)).layout(false);
  // A fact with few values colours the curves, which shows whether a plate map was joined rightly.
  const facts = [...new Set(read.curves.map(({ fact }) => fact))],
    field = read.columns.find(({ role }) => role === "field");
  const isColoured = Boolean(field) && facts.length <= COLOURS.length;
  const traces = read.curves.map(({ task, fact, x, y }, index) => ({
    x,
    y: y[output],
    text: asText(task),
    hoverinfo: "text",
    mode: x.length < 15 ? "lines+markers" : "lines",
    line: { width: 1, color: COLOURS[isColoured ? facts.indexOf(fact) : index % COLOURS.length] },
    marker: { size: 4 },
    opacity: 0.8,
    connectgaps: true,
    name: asText(fact || "unknown"),
    legendgroup: fact,
    showlegend: read.curves.findIndex((each) => each.fact === fact) === index,
  }));
  $("#unnamed").hidden = ys[0].name !== "y";
  const layout = {
    ...LAYOUT,
    xaxis,
    yaxis: new Axis("linear", titleOf(ys[output])).layout(false),
    showlegend: isColoured,
    legend: { title: { text: asText(field?.name ?? "") }, tracegroupgap: 0 },
  };
  Plotly.react(
    $("#read-plot"),
    traces,
    { ...layout, margin: { l: 62, r: 14, t: 8, b: 42 } },
    { displayModeBar: false, responsive: true },
  );
  const chooser = select(
    ys.map(({ name }, index) => [index, name]),
    output,
    { onchange: ({ target }) => showRead(Number(target.value)) },
  );
  if (!$("#read-outputs").contains(document.activeElement))
    $("#read-outputs").replaceChildren(...(ys.length > 1 ? [make("label", {}, "Show ", chooser)] : []));
  $("#account").textContent = read.info;
  $("#column-names").replaceChildren(...read.columns.map(({ name }) => make("option", { value: name })));
  for (const role of ["task", "x", "y"]) {
    $(`#role-options [name=${role}]`).placeholder = read.columns
      .filter((each) => each.role === role)
      .map(({ name }) => name)
      .join(",");
  }
}

/** A column stays listed while its choice is refused, so that the choice can be taken back. */
function showColumns() {
  const { training } = state,
    kinds = (training.roles.kinds ??= {}),
    focused = document.activeElement.ariaLabel;
  const found = (read?.columns ?? []).filter(({ role }) => ["field", "input", "unused"].includes(role));
  const uses = { ...Object.fromEntries(found.map(({ name, role }) => [name, role])), ...training.others };
  const xs = (read?.columns ?? []).filter(({ role }) => role === "x").map(({ name }) => name);
  const named = xs.length ? xs : (training.roles.x?.split(",") ?? []);
  const rows = [...new Set([...named, ...Object.keys(kinds), ...Object.keys(uses)])].map((name) => {
    const setUse = ({ target }) => {
      training.others = { ...uses, [name]: target.value };
      if (target.value === "unused") delete kinds[name];
      changed();
    };
    const setKind = ({ target }) => {
      if (target.value) kinds[name] = target.value;
      else delete kinds[name];
      changed();
    };
    const guess = kinds[name] ? "" : read?.columns.find((each) => each.name === name)?.kind;
    const choices = [
      ["", guess ? `(${guess})` : "automatic"],
      ...KINDS.map((kind) => [kind, kind.replaceAll("_", " ")]),
    ];
    return make(
      "tr",
      {},
      make("th", { scope: "row" }, name),
      make("td", {}, name in uses ? select(USES, uses[name], { ariaLabel: `Use of ${name}`, onchange: setUse }) : "x"),
      make(
        "td",
        {},
        uses[name] !== "unused" && select(choices, kinds[name], { ariaLabel: `Kind of ${name}`, onchange: setKind }),
      ),
    );
  });
  const caption = make("caption", {}, "Each column's use and kind ", make("code", {}, "--fields --inputs --kind"));
  $("#other-columns").replaceChildren(...(rows.length ? [caption, ...rows] : []));
  if (focused) [...$("#other-columns").querySelectorAll("select")].find((each) => each.ariaLabel === focused)?.focus();
}

function showFiles() {
  const { training } = state;
  $("#file-list").replaceChildren(
    ...training.files.map((file) => {
      const again = () => {
        training.others = {};
        changed();
      };
      return make(
        "li",
        {},
        make("span", {}, file.name),
        select(ROLES, file.role, {
          ariaLabel: `What ${file.name} holds`,
          onchange: ({ target }) => {
            file.role = target.value;
            again();
          },
        }),
        removeButton(`Remove ${file.name}`, () => {
          training.files = training.files.filter((each) => each !== file);
          showFiles();
          again();
        }),
      );
    }),
  );
}

function showFit() {
  const isFitted = Boolean(state.fitted?.model);
  $("#fit").disabled = !read || $("#files").ariaBusy === "true";
  $("#fit").hidden = Boolean(state.fit) || isFitted;
  $("#progress").hidden = $("#cancel").hidden = !state.fit;
  $("#fitted").hidden = !isFitted;
  $("#fitted .verdict").textContent = state.fitted?.verdict ?? "";
  const said = $("#read-messages").textContent;
  showMessages(
    $("#fit-messages"),
    state.fitted?.messages.filter(({ text }) => !said.includes(text)),
  );
  if (state.fitted?.messages.length) pointTo(state.fitted.messages, $("#files"));
}

export async function fit() {
  $("#fit").disabled = true;
  const answer = await call("fit", form());
  [state.fit, state.fitted] = answer.ok ? [answer.fit, null] : [null, answer];
  save();
  showFit();
  if (answer.ok) $("#cancel").focus();
  watch();
}

async function watch() {
  const { fit } = state;
  if (!fit) return;
  const answer = await call("progress", fit);
  if (fit !== state.fit) return;
  if (answer.isLost) return setTimeout(watch, 2000); // A reload cuts a call off too.
  if (answer.stage) {
    $("#progress span").textContent = answer.total
      ? `${answer.stage}: ${answer.done} of ${answer.total}`
      : answer.stage;
    if (answer.total) $("progress").value = answer.done / answer.total;
    else $("progress").removeAttribute("value");
    setTimeout(watch, 200);
    return;
  }
  [state.fit, state.fitted] = [null, answer];
  save();
  showFit();
  whenFitted();
  if (state.view === "files") $(answer.model ? "#go-on" : "#fit").focus();
}

export function showTraining() {
  const { training } = state;
  showFiles();
  $("#role-options").replaceChildren(
    ...options(["task", "x", "y"], training.roles, changed),
    ...options(["layout"], training.choices, changed),
  );
  $("#choice-options").replaceChildren(
    ...options(CHOICES, training.choices, changed),
    ...options(["since_start"], training.roles, changed),
  );
  $("#fit-options").replaceChildren(
    ...options(["y_kind", "y_range", "log_y"], training.scale, changed),
    ...options(["group"], training, changed),
  );
  refresh();
}

/** If a few files can't be read as curves together, one of them may hold the facts. */
export async function guessRoles() {
  const { files } = state.training;
  if (
    files.length < 2 ||
    files.length > 4 ||
    files.some(({ role }) => role === "knowledge") ||
    (await call("read", form())).ok
  )
    return;
  for (const file of files.filter(({ role }) => role === "readings").reverse()) {
    file.role = "knowledge";
    if ((await call("read", form())).ok) return;
    file.role = "readings";
  }
}

export function filesChanged() {
  state.training.others = {};
  changed();
}

export function setUpFiles(fitted) {
  whenFitted = fitted;
  $("#fit").onclick = fit;
  $("#cancel").onclick = () => {
    call("cancel", state.fit);
    state.fit = null;
    save();
    showFit();
    $("#fit").focus();
  };
  watch();
}
