// The part of x that is predicted, and the part of y that is shown.

import { Axis, suitsLog, titleOf } from "./axes.js";
import { $, make, select } from "./dom.js";
import { columns, isGeneral, model } from "./model.js";
import { axes, isReading } from "./plot.js";
import { start, wholeReadings } from "./readings.js";
import { state } from "./state.js";

export const isLogX = () => state.curve.range.logX ?? suitsLog(columns("x")[0]);

/** Training's end, or a little past a reading that lies beyond it. */
function reach(low, high) {
  const axis = new Axis(columns("x")[0].kind === "date" ? "date" : "linear", "");
  const last = axis.extent(wholeReadings().map(([x]) => x))[1] - start();
  axis.range = [axis.position(low), last];
  return last > axis.position(high) ? axis.cell(1.2) : high;
}

/** The ends of x as text. The general model chooses its own, once it has readings at two x. */
export function span() {
  const { from, to } = state.curve.range,
    [{ low, high }] = columns("x");
  if (Number.isNaN(start()) && !columns("input").length && columns("x").length === 1) return null;
  if (!isGeneral())
    return [from || low, to || reach(low, high)].map((end) => String(start() ? start() + Number(end) : end));
  const xs = [...new Set(wholeReadings().map(([x]) => x.trim()))].sort((a, b) => a - b);
  if (xs.length > 1 && !from && !to) return null;
  const [first, last] = [Number(xs[0]) || 0, Number(xs.at(-1)) || 0];
  return [from || String(Math.min(first, 0)), to || String(2 * Math.abs(last) || 10)];
}

/** Training's range keeps the view steady. A wide band may run off it, but not the median or a reading. */
export function fitAxes(answer, lines) {
  const { range, output } = state.curve,
    [x] = columns("x"),
    y = columns("y")[output];
  const kind = answer?.x_kind ?? x.kind,
    isLogY = range.logY ?? answer?.logarithmic?.includes(y.name);
  axes.x = new Axis(
    kind === "date" ? "date" : isLogX() ? "log" : "linear",
    titleOf({ ...x, kind, name: answer?.x_label ?? x.name }),
  );
  axes.y = new Axis(isLogY ? "log" : "linear", titleOf(y));
  const of = (part, is) => lines.filter(is).flatMap((line) => line[part]);
  const isCore = (line) => line.layer === "q50" || (isReading(line) && line.layer !== "slip");
  axes.x.fit(axes.x.extent(lines.length ? of("x", (line) => isCore(line) || isReading(line)) : (span() ?? [])), 0.015);
  const core = axes.y.extent([...of("y", isCore), y.low, y.high]),
    band = axes.y.extent(of("y", ({ layer }) => layer[0] === "q" || layer === "statement"));
  const room = (core[1] - core[0]) * (isGeneral() ? 1 : 0.5) || Infinity;
  const ends = [
    Math.max(Math.min(core[0], band[0]), core[0] - room),
    Math.min(Math.max(core[1], band[1]), core[1] + room),
  ];
  const chosen = [range.bottom, range.top].map((end) => axes.y.position(end));
  const wanted = chosen.map((end, index) =>
    Number.isFinite(end) ? end : Number.isFinite(ends[index]) ? ends[index] : index,
  );
  axes.y.fit(wanted[0] < wanted[1] ? wanted : ends, 0.06);
  $("#range [name=logY]").checked = Boolean(isLogY);
}

/** While the user draws on it, the general model's view must not follow the readings. */
export function pin() {
  const { range } = state.curve,
    inner = (axis, margin) => [margin, 1 + margin].map((share) => axis.cell(share / (1 + 2 * margin)));
  if (!isGeneral()) return;
  const [[from, to], [bottom, top]] = [inner(axes.x, 0.015), inner(axes.y, 0.06)];
  for (const [name, end] of Object.entries({ from, to, bottom, top }).filter(([name]) => !range[name])) {
    $(`#range [name=${name}]`).value = range[name] = end;
    (range.pinned ??= []).push(name);
  }
}

export function showRange(changed, rebuilt) {
  const { curve } = state,
    { range } = curve,
    [x] = columns("x"),
    ys = columns("y");
  const end = (name, label, usual) =>
    make(
      "label",
      {},
      label,
      make("input", {
        name,
        value: range[name] ?? "",
        placeholder: typeof usual === "number" ? Number(usual.toPrecision(6)) : (usual ?? "automatic"),
        ariaLabel: { from: "Lowest x", to: "Highest x", bottom: "Lowest y", top: "Highest y" }[name],
        onchange: ({ target }) => {
          range[name] = target.value.trim();
          range.pinned = range.pinned?.filter((each) => each !== name);
          changed();
        },
      }),
    );
  const log = (name, checked, label) =>
    make(
      "label",
      {},
      make("input", {
        type: "checkbox",
        name,
        checked,
        onchange: ({ target }) => {
          range[name] = target.checked;
          changed();
        },
      }),
      label,
    );
  const chooser =
    ys.length > 1 &&
    select(
      ys.map(({ name }, index) => [index, name]),
      curve.output,
      {
        ariaLabel: "The y to show",
        onchange: ({ target }) => {
          curve.output = Number(target.value);
          range.bottom = range.top = range.logY = undefined;
          rebuilt();
          $("#output select").focus();
        },
      },
    );
  $("#output").replaceChildren(...(chooser ? [make("label", {}, "Show ", chooser)] : []));
  $("#range").replaceChildren(
    ...[
      end("from", `${x.name} from`, x.low),
      end("to", "to", x.high),
      x.kind !== "date" && !model.since_start && log("logX", isLogX(), "log x"),
      end("bottom", `${ys[curve.output].name} from`),
      end("top", "to"),
      log("logY", range.logY, "log y"),
    ].filter(Boolean),
  );
}
