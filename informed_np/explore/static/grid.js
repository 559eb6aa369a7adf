// A table to type or paste into. Its cells stay text, which the API reads.

import { $, all, make, removeButton, showMessages } from "./dom.js";
import { pastedRows } from "./pasting.js";

export const filled = (rows) => rows.filter((row) => row.some((cell) => cell.trim()));

export class Grid {
  /** `rows` is edited in place. `pasted` may take over a paste, by returning true. */
  constructor(place, what, columns, rows, changed, pasted = () => false) {
    Object.assign(this, {
      what,
      columns,
      rows,
      changed,
      pasted,
      body: make("tbody"),
      note: make("div", { className: "messages" }),
    });
    const heads = [make("td"), ...columns.map((name) => make("th", { scope: "col" }, name)), make("td")];
    const table = make("table", { ariaLabel: `${what}s` }, make("thead", {}, make("tr", {}, heads)), this.body);
    place.replaceChildren(make("div", { className: "grid" }, table), this.note);
    this.draw();
  }

  /** The last row is always an empty one, to type into. */
  draw() {
    this.body.replaceChildren(...[...this.rows, null].map((_, index) => this.line(index)));
  }

  replace(rows) {
    this.rows.splice(0, Infinity, ...rows);
    showMessages(this.note);
    this.draw();
    this.body.closest(".grid").scrollTop = this.body.offsetHeight;
    this.changed();
  }

  focus(row, column) {
    all("input", this.body.children[Math.min(row, this.rows.length)])[column].focus();
  }

  /**
   * Lay a text over the cells from this one on, or under the columns that its first line names. What does not fit stays
   * in the last column, where the API refuses it.
   */
  paste(text, top, left) {
    const merged = this.rows.map((row) => [...row]),
      room = this.columns.length - left,
      { rows: lines, guessed } = pastedRows(text, room);
    const isSideways = lines.length <= room && lines.every((line) => line.length > room + 1);
    const rows = isSideways ? lines[0].map((_, index) => lines.map((line) => line[index] ?? "")) : lines;
    const named = rows[0].map((cell) => this.columns.findIndex((name) => name.toLowerCase() === cell.toLowerCase()));
    const isHeaded = named.every((column) => column >= 0);
    rows.slice(Number(isHeaded)).forEach((cells, index) => {
      const row = (merged[top + index] ??= this.columns.map(() => "")),
        width = isHeaded ? named.length : room;
      const fitted = cells.length > width ? [...cells.slice(0, width - 1), cells.slice(width - 1).join(" | ")] : cells;
      fitted.forEach((cell, place) => (row[isHeaded ? named[place] : left + place] = cell));
    });
    this.replace(merged);
    const doubt = `The lines were split at each ${guessed}. If that is part of a number, paste the columns from a spreadsheet.`;
    if (guessed && guessed !== "semicolon") showMessages(this.note, [{ level: "warning", text: doubt }]);
  }

  line(index) {
    const cells = this.columns.map((name, column) =>
      make(
        "td",
        {},
        make("input", {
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
            if (key === "Enter")
              this.focus(index + (column + 1 === this.columns.length), (column + 1) % this.columns.length);
            if (key === "ArrowDown" || key === "ArrowUp")
              this.focus(Math.max(index + (key === "ArrowDown" ? 1 : -1), 0), column);
          },
          onpaste: (event) => {
            const text = event.clipboardData.getData("text");
            if (!/[\t\n]/.test(text.trim())) return;
            event.preventDefault();
            if (this.pasted(text)) return;
            this.paste(text, index, column);
            this.focus(Infinity, 0);
          },
        }),
      ),
    );
    const remove = removeButton(`Remove ${this.what} ${index + 1}`, () => {
      this.replace(this.rows.toSpliced(index, 1));
      this.focus(index, 0);
    });
    remove.hidden = index === this.rows.length;
    return make("tr", {}, make("td", {}, index + 1), cells, make("td", {}, remove));
  }
}
