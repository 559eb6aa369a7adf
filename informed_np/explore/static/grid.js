// A table to type or paste into. Its cells stay text, which the API reads.

import { $, all, make, removeButton } from "./dom.js";

export const filled = (rows) => rows.filter((row) => row.some((cell) => cell.trim()));

/** Pasted lines without a header, as cells. The first separator that splits every line wins. */
export function pastedRows(text) {
  const lines = text.split(/\r\n?|\n/).filter((line) => line.trim());
  const separator = [/\t/, /;/, /,\s+/, /(?<![,\s]|^\d{4}-\d\d-\d\d)\s+(?=[-+<>.\d])/, /,/].find((each) => lines.every((line) => each.test(line.trimStart())));
  return lines.map((line) => (separator ? (separator.test("\t") && line.includes("\t") ? line : line.trim()).split(separator) : [line]).map((cell) => cell.trim()));
}

export const hasHeader = (text) => /^\s*[^-+<>.\d\s]/.test(text) && text.trim().includes("\n");

export class Grid {
  /** `rows` is edited in place. `pasted` may take over a paste, by returning true. */
  constructor(place, what, columns, rows, changed, pasted = () => false) {
    Object.assign(this, { what, columns, rows, changed, pasted, body: make("tbody") });
    const heads = [make("td"), ...columns.map((name) => make("th", { scope: "col" }, name)), make("td")];
    const table = make("table", { ariaLabel: `${what}s` }, make("thead", {}, make("tr", {}, heads)), this.body);
    place.replaceChildren(make("div", { className: "grid" }, table));
    this.draw();
  }

  /** The last row is always an empty one, to type into. */
  draw() {
    this.body.replaceChildren(...[...this.rows, null].map((_, index) => this.line(index)));
  }

  replace(rows) {
    this.rows.splice(0, Infinity, ...rows);
    this.draw();
    this.body.closest(".grid").scrollTop = this.body.offsetHeight;
    this.changed();
  }

  focus(row, column) {
    all("input", this.body.children[Math.min(row, this.rows.length)])[column].focus();
  }

  /** Lay rows over the cells from this one on. What does not fit stays in the last column, where the API refuses it. */
  paste(rows, top, left) {
    const merged = this.rows.map((row) => [...row]), room = this.columns.length - left;
    rows.forEach((cells, index) => {
      const fitted = cells.length > room ? [...cells.slice(0, room - 1), cells.slice(room - 1).join(" | ")] : cells;
      (merged[top + index] ??= this.columns.map(() => "")).splice(left, fitted.length, ...fitted);
    });
    this.replace(merged);
  }

  line(index) {
    const cells = this.columns.map((name, column) => make("td", {}, make("input", {
      value: this.rows[index]?.[column] ?? "",
      ariaLabel: `${name} of ${this.what} ${index + 1}`,
      autocomplete: "off",
      onchange: () => this.changed(),
      oninput: ({ target }) => {
        if (index === this.rows.length) {
          this.rows.push(this.columns.map(() => ""));
          $("button", target.closest("tr")).hidden = false;
          this.body.append(this.line(index + 1));
        }
        this.rows[index][column] = target.value;
      },
      onkeydown: ({ key }) => {
        if (key === "Enter") this.focus(index + (column + 1 === this.columns.length), (column + 1) % this.columns.length);
        if (key === "ArrowDown" || key === "ArrowUp") this.focus(Math.max(index + (key === "ArrowDown" ? 1 : -1), 0), column);
      },
      onpaste: (event) => {
        const text = event.clipboardData.getData("text");
        if (!/[\t\n]/.test(text.trim())) return;
        event.preventDefault();
        if (this.pasted(text)) return;
        this.paste(pastedRows(text).slice(Number(hasHeader(text))), index, column);
        this.focus(Infinity, 0);
      },
    })));
    const remove = removeButton(`Remove ${this.what} ${index + 1}`, () => {
      this.replace(this.rows.toSpliced(index, 1));
      this.focus(index, 0);
    });
    remove.hidden = index === this.rows.length;
    return make("tr", {}, make("td", {}, index + 1), cells, make("td", {}, remove));
  }
}
