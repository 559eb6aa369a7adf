// The large plot: it draws the lines of `plot_table`, and turns clicks and drags into values.

import { Axis, LAYOUT, asText } from "./axes.js";
import { $ } from "./dom.js";

const MARGIN = { l: 62, r: 14, t: 28, b: 42, autoexpand: false };
const BLUE = "0, 114, 178",
  NEXT = "#00795a";
const READINGS = { reading: "circle", below: "triangle-down", above: "triangle-up", slip: "x" };
const NAMES = { reading: "readings", below: "below a limit", above: "above a limit", slip: "taken for a slip" };
const [NEAR, DRAGGED] = [8, 6]; // Pixels.

export const isReading = (line) => line.layer in READINGS;
export const axes = { x: new Axis("linear", ""), y: new Axis("linear", "") };
let points = [];

/** Several lines as one trace. */
const joined = (lines) => ({
  x: lines.flatMap((line) => [...line.x, null]),
  y: lines.flatMap((line) => [...line.y, null]),
});
const stroke = (lines, name, color, width, more = {}) =>
  lines.length ? [{ ...joined(lines), name, mode: "lines", line: { color, width, ...more } }] : [];

/** `marks` gives a sentence's colour, and any box that it came from. */
export function draw({ lines, training, bare, next, marks }) {
  const layer = (name) => lines.filter((line) => line.layer === name);
  const [low] = layer("q05"),
    [high] = layer("q95");
  const foot = (row) => axes.y.value(axes.y.range[0] + (0.02 + 0.025 * row) * (axes.y.range[1] - axes.y.range[0]));
  const [bottom, top] = axes.y.range.map((end) => axes.y.value(end)),
    inside = (y) => Math.min(Math.max(y, bottom), top);
  MARGIN.t = $("#plot").clientWidth < 860 ? 44 : 28; // The legend may take two rows.
  points = lines.filter(isReading).map((line) => ({ ...line, y: line.y[0] === null ? [null] : [inside(line.y[0])] }));
  const traces = [
    ...stroke(training, "training curves", "rgba(110, 118, 130, 0.16)", 1),
    ...(low
      ? [
          {
            x: [...low.x, ...high.x.toReversed()],
            y: [...low.y, ...high.y.toReversed()].map(inside),
            name: "90% of readings",
            mode: "lines",
            fill: "toself",
            fillcolor: `rgba(${BLUE}, 0.2)`,
            line: { width: 0 },
          },
        ]
      : []),
    ...stroke(layer("sample"), "possible curves", `rgba(${BLUE}, 0.3)`, 1),
    ...stroke(bare, "without statements", "#59626e", 1.2, { dash: "dot" }),
    ...stroke(layer("q50"), "median", `rgb(${BLUE})`, 2.5),
    ...layer("event")
      .filter(({ x }) => x.length)
      .map(({ x }) => ({
        x,
        y: x.map(() => foot(0)),
        name: "events",
        mode: "markers",
        marker: { symbol: "line-ns-open", size: 16, color: "#7a4d00", line: { width: 2.5 } },
      })),
  ];
  const shapes = [],
    annotations = [];
  let rows = 0;
  for (const [key, own] of Map.groupBy(
    lines.filter((line) => line.text),
    (line) => `${line.layer === "statement"} ${line.text}`,
  )) {
    const isStatement = key.startsWith("true"),
      { colour, box } = marks(isStatement ? "expect" : "question", own[0].text);
    if (box) {
      shapes.push({ type: "rect", ...box, line: { color: colour, width: 2 }, fillcolor: `${colour}22` });
      continue;
    }
    if (own.some((line) => line.y[0] === null)) rows += 1;
    const placed = own.map((line) => ({ ...line, y: line.y.map((y) => y ?? foot(rows)), isFoot: line.y[0] === null }));
    for (const { x, y, layer, isFoot } of placed) {
      const symbol =
        layer === "answer_median" ? "diamond" : x[0] === x.at(-1) && !isFoot ? "line-ew-open" : "line-ns-open";
      const marker = { symbol, size: 10, color: colour, line: { width: 2, color: colour } };
      traces.push({
        x,
        y,
        mode: "lines+markers",
        showlegend: false,
        marker,
        line: { color: colour, width: 2.5, dash: isFoot ? "dot" : "solid" },
      });
    }
    const { x, y, isFoot } = placed.find((line) => !line.isFoot) ?? placed[0];
    const middle = axes.x.value((axes.x.position(x[0]) + axes.x.position(x.at(-1))) / 2);
    annotations.push({
      ...label(own[0].text, isFoot ? middle : x.at(-1), y.at(-1), colour),
      ...(isFoot && { xanchor: "center", xshift: 0 }),
    });
  }
  for (const [name, symbol] of Object.entries(READINGS)) {
    const own = points.filter((line) => line.layer === name);
    const marker = { symbol, size: 10, color: "#111", line: { color: "white", width: 1 } };
    if (own.length) traces.push({ ...joined(own), name: NAMES[name], mode: "markers", marker, cliponaxis: false });
  }
  if (next !== null) {
    shapes.push({
      type: "line",
      x0: next,
      x1: next,
      yref: "paper",
      y0: 0,
      y1: 1,
      line: { color: NEXT, width: 1.5, dash: "dash" },
    });
    annotations.push({ ...label("measure next", next, null, NEXT), yref: "paper", y: 1, yanchor: "top", yshift: 0 });
  }
  const legend = {
    orientation: "h",
    x: 0,
    y: 1,
    yanchor: "bottom",
    font: { size: 11 },
    traceorder: "normal",
    itemwidth: 30,
  };
  const layout = {
    ...LAYOUT,
    margin: { ...MARGIN },
    xaxis: axes.x.layout(),
    yaxis: axes.y.layout(),
    shapes,
    annotations,
    legend,
    showlegend: true,
  };
  Plotly.react($("#plot"), traces, layout, { staticPlot: true, responsive: true });
}

/** Plotly places a label on a logarithmic axis by the logarithm. */
function label(text, x, y, color) {
  const on = (axis, value) => (axis.type === "log" ? axis.position(value) : value);
  const isRight = axes.x.share(x) > 0.75;
  return {
    text: asText(text.length > 36 ? `${text.slice(0, 35)}…` : text),
    x: on(axes.x, x),
    y: on(axes.y, y),
    showarrow: false,
    xanchor: isRight ? "right" : "left",
    yanchor: isRight ? "bottom" : "middle",
    xshift: isRight ? 0 : 6,
    yshift: isRight ? 5 : 0,
    font: { color, size: 11.5 },
    bgcolor: "rgba(255, 255, 255, 0.85)",
  };
}

/** `added` gets cells, `removed` a reading's number, and `boxed` the cells of both ends of x and of y. */
export function listen({ added, removed, boxed }) {
  const frame = $("#plot-frame"),
    outline = $("#band-box");
  let start = null;

  function place({ clientX, clientY }) {
    const { left, top, width, height } = frame.getBoundingClientRect();
    const size = { x: width - MARGIN.l - MARGIN.r, y: height - MARGIN.t - MARGIN.b };
    const share = { x: (clientX - left - MARGIN.l) / size.x, y: 1 - (clientY - top - MARGIN.t) / size.y };
    const [x, y] = [share.x, share.y].map((each) => Math.min(Math.max(each, 0), 1));
    return {
      x,
      y,
      size,
      isInside: x === share.x && y === share.y,
      left: MARGIN.l + x * size.x,
      top: MARGIN.t + (1 - y) * size.y,
    };
  }
  const isDrag = (end) => Math.hypot(end.left - start.left, end.top - start.top) > DRAGGED;
  const under = (at) =>
    points.findIndex(
      ({ x, y }) => Math.hypot((axes.x.share(x[0]) - at.x) * at.size.x, (axes.y.share(y[0]) - at.y) * at.size.y) < NEAR,
    );

  frame.onpointerdown = (event) => {
    start = event.button === 0 && place(event).isInside ? place(event) : null;
    frame.setPointerCapture(event.pointerId);
  };
  frame.onpointermove = (event) => {
    const end = place(event),
      isOnOne = under(end) >= 0;
    frame.style.cursor = isOnOne ? "pointer" : "";
    frame.title = isOnOne ? "Remove this reading" : end.isInside ? `${axes.x.cell(end.x)}, ${axes.y.cell(end.y)}` : "";
    outline.hidden = !(start && isDrag(end));
    if (outline.hidden) return;
    const [left, top] = [Math.min(start.left, end.left), Math.min(start.top, end.top)];
    const [width, height] = [Math.abs(start.left - end.left), Math.abs(start.top - end.top)];
    for (const [name, pixels] of Object.entries({ left, top, width, height })) outline.style[name] = `${pixels}px`;
  };
  frame.onpointerup = (event) => {
    const end = place(event);
    if (start && isDrag(end))
      boxed(
        ...["x", "y"].map((name) => [Math.min, Math.max].map((pick) => axes[name].cell(pick(start[name], end[name])))),
      );
    else if (start && under(end) >= 0) removed(under(end), points.length);
    else if (start) added(axes.x.cell(end.x), axes.y.cell(end.y));
    frame.onpointercancel();
  };
  frame.onpointercancel = () => {
    start = null;
    outline.hidden = true;
  };
}
