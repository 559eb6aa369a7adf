// An axis of a plot: from values to shares of its length and back. Dates are text, and milliseconds along the axis.

/** Plotly reads some tags and entities in any text. */
export const asText = (text) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

export const LAYOUT = { font: { family: "system-ui, sans-serif", size: 12, color: "#1d232b" }, dragmode: false };
const DAY = 86_400_000;

export class Axis {
  /** `type` is linear, log or date. */
  constructor(type, title) {
    Object.assign(this, { type, title, range: [0, 1] });
  }

  position(value) {
    if (value === null || value === "" || value === undefined) return NaN;
    if (this.type === "date")
      return Date.parse(
        String(value)
          .replace(" ", "T")
          .replace(/(:\d\d(\.\d+)?)$/, "$1Z"),
      );
    if (/^\d+:\d\d/.test(value)) value = value.split(":").reduce((hours, part, index) => hours + part / 60 ** index, 0);
    return this.type === "log" ? Math.log10(value) : Number(value);
  }

  value(position) {
    if (this.type === "date")
      return new Date(position).toISOString().slice(0, 19).replace("T", " ").replace(" 00:00:00", "");
    return this.type === "log" ? 10 ** position : position;
  }

  extent(values) {
    const positions = values.map((value) => this.position(value)).filter(Number.isFinite);
    return positions.reduce(([low, high], each) => [Math.min(low, each), Math.max(high, each)], [Infinity, -Infinity]);
  }

  fit([low, high], margin) {
    if (!(low <= high)) [low, high] = [0, 1];
    const room = margin * (high - low) || Math.abs(low) / 2 || 1;
    this.range = [low - room, high + room];
  }

  share(value) {
    return (this.position(value) - this.range[0]) / (this.range[1] - this.range[0]);
  }

  /** The value at a share of the length, as a cell with no more digits than a pointer can mean. */
  cell(share) {
    const length = this.range[1] - this.range[0],
      position = this.range[0] + share * length;
    if (this.type === "log") return String(Number(this.value(position).toPrecision(3)));
    const step =
      this.type !== "date"
        ? 10 ** Math.floor(Math.log10(length / 100))
        : length > 10 * DAY
          ? DAY
          : length > DAY
            ? DAY / 24
            : 60_000;
    const rounded = Math.round(position / step) * step;
    return this.type === "date" ? this.value(rounded) : String(Number(rounded.toPrecision(12)));
  }

  layout(isFixed = true) {
    const range = this.type === "date" ? this.range.map((end) => this.value(end)) : this.range;
    const style = { gridcolor: "#eceff3", zeroline: false, exponentformat: "e", fixedrange: true };
    return { ...style, type: this.type, title: { text: asText(this.title), standoff: 6 }, ...(isFixed && { range }) };
  }
}

/** Times and durations are in hours. */
export function titleOf({ name, kind, unit }) {
  const shown = ["time", "duration", "minutes"].includes(kind) ? "hours" : unit;
  return shown && !name.toLowerCase().includes(shown.toLowerCase()) ? `${name} (${shown})` : name;
}

/** Doses that step by factors get a logarithmic axis. */
export const suitsLog = ({ kind, low, high }) => ["number", "ratio"].includes(kind) && low > 0 && high >= 1000 * low;
