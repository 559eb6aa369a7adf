// The three views, and the ways to start.

import { setUpCurve, showCurve } from "./curve.js";
import { $, all, showMessages } from "./dom.js";
import { addFile, filesChanged, fit, guessRoles, setUpFiles, showTraining } from "./files.js";
import { model, use } from "./model.js";
import { load, loadFile, paste } from "./readings.js";
import { call, limits, upload } from "./server.js";
import { noFiles, save, state } from "./state.js";

const EXAMPLES = {
  growth: { readings: "readings", knowledge: "facts", today: "today", roles: {} },
  doses: { readings: "study", today: "patient", roles: { task: "ID", x: "TIME", y: "DV" }, others: { WT: "field" } },
};

function showSteps() {
  const isOpen = {
    start: true,
    files: state.training.files.length > 0 || state.view === "files",
    curve: Boolean(state.curve || state.fitted?.model),
  };
  for (const button of all("nav button")) {
    button.disabled = !isOpen[button.dataset.view];
    button.ariaCurrent = String(button.dataset.view === state.view);
  }
  $("#model-name").textContent = state.curve
    ? `Model: ${model.name}${state.model && state.model === state.outdated ? ", from before your last change to the files" : ""}`
    : "";
}

function show(view) {
  state.view = view;
  for (const main of all("main")) main.hidden = main.id !== view;
  showSteps();
  if (view === "files") showTraining();
  if (view === "curve") showCurve();
  scrollTo(0, 0);
  $(`#${view} h2`).focus({ preventScroll: true });
  save();
}

async function open(id, place = $("#start-messages")) {
  const answer = await use(id);
  showMessages(place, answer.messages);
  if (answer.ok) show("curve");
}

/** From the files, Predict means with the model that was fitted to them. */
async function go(view) {
  const fitted = state.fitted?.model;
  if (view !== "curve" || !fitted || (state.view !== "files" && state.curve)) return show(view);
  await open(fitted, $("#fit-messages"));
  if (state.example) load({ file: state.example.id, name: state.example.name });
  state.example = null;
}

/** Curves to learn from, or a model. At the start they replace any earlier files. */
async function takeFiles(files) {
  const isNew = state.view === "start",
    place = $(isNew ? "#start-messages" : "#file-messages"),
    stored = [],
    messages = [];
  showMessages(place, [{ level: "", text: "Reading…" }]);
  for (const file of files) {
    const answer = await upload(file);
    messages.push(...answer.messages);
    if (answer.ok) stored.push({ id: answer.id, name: file.name });
  }
  showMessages(place, messages);
  if (stored.some(({ name }) => /^model\.json$|\.zip$/i.test(name))) {
    const answer = await call(
      "open",
      stored.map(({ id }) => id),
    );
    return answer.ok ? open(answer.model, place) : showMessages(place, answer.messages);
  }
  if (!stored.length) return;
  if (isNew) state.training = noFiles();
  for (const { id, name } of stored) addFile(id, name);
  if (state.training.files.length === 1) state.training.files[0].role = "readings";
  state.training.others = {};
  await guessRoles();
  filesChanged();
  show("files");
  showMessages($("#start-messages"));
  showMessages($("#file-messages"), messages);
}

async function example(topic) {
  const answer = await call("example", topic),
    { today, roles, others = {}, ...named } = EXAMPLES[topic];
  showMessages($("#start-messages"), answer.messages);
  if (!answer.ok) return;
  const files = Object.entries(named).map(([role, name]) => ({ ...answer.files[name], role }));
  state.training = { ...noFiles(), files, roles: { ...roles } };
  filesChanged();
  state.training.others = { ...others };
  state.example = answer.files[today];
  show("files");
  fit();
}

/** A dropped folder stands for the files in it. */
async function droppedFiles({ items }) {
  const dropped = [...items]
      .filter(({ kind }) => kind === "file")
      .map((item) => [item.webkitGetAsEntry(), item.getAsFile()]),
    files = [];
  for (const [entry, file] of dropped) {
    if (!entry?.isDirectory) {
      files.push(file);
      continue;
    }
    const reader = entry.createReader();
    for (let some; (some = await new Promise((done) => reader.readEntries(done))).length;) {
      const inside = some.filter(({ isFile, name }) => isFile && !/^[.~]/.test(name));
      files.push(...(await Promise.all(inside.map((each) => new Promise((done) => each.file(done))))));
    }
  }
  return files;
}

function listenForFiles() {
  const chosen =
    (take) =>
    ({ target }) => {
      const files = [...target.files];
      target.value = "";
      if (files.length) take(files);
    };
  $("#training-files").onchange = chosen(takeFiles);
  $("#readings-file").onchange = chosen(([file]) => loadFile(file));
  for (const button of all("[data-choose]")) button.onclick = () => $(`#${button.dataset.choose}`).click();
  document.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = async (event) => {
    event.preventDefault();
    document.ondragleave();
    const files = await droppedFiles(event.dataTransfer);
    if (files.length) state.view === "curve" ? loadFile(files[0]) : takeFiles(files);
  };
  document.onpaste = ({ target, clipboardData }) => {
    const text = clipboardData.getData("text");
    if (state.view === "curve" && text.trim() && target.isConnected && !target.closest("input, textarea")) paste(text);
  };
}

const launch = await call("start");
Object.assign(limits, launch);
$("#file-limit").textContent = limits.file_bytes / 1e6;
if (state.curve) await use(state.model);
else if (launch.model) await use(launch.model);
listenForFiles();
setUpCurve();
setUpFiles(showSteps);
for (const button of all("nav button")) button.onclick = () => go(button.dataset.view);
for (const button of all("[data-example]")) button.onclick = () => example(button.dataset.example);
$("#general").onclick = () => open(null);
$("#go-on").onclick = () => go("curve");
show(state.view ?? (launch.model ? "curve" : "start"));
