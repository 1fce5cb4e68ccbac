// A table that shows its rows a page at a time. On a phone each row becomes a small card.
import { h } from "./dom.js";
import { number } from "./format.js";
import { button } from "./widgets.js";

/**
 * `kind` is a class: "number" aligns right, "text" may wrap, "lead" heads the row on a phone,
 * "minor" is left out there, and "buttons" has a title only for screen readers.
 * @template Row
 * @typedef {[title: string, cell: (row: Row) => import("./dom.js").Content, kind?: string]} Column
 */

/**
 * @template Row
 * @param {(Column<Row> | false)[]} columns @param {Row[]} rows @param {(row: Row) => string} keyOf
 */
export function table(columns, rows, keyOf) {
  const shown = columns.filter((column) => column !== false);
  return h("div", { class: "table" }, h("table", {},
    h("thead", {}, h("tr", {}, shown.map(([title, , kind]) =>
      h("th", { scope: "col", class: kind }, h("span", {}, title))))),
    h("tbody", {}, rows.map((row) => h("tr", { key: keyOf(row) }, shown.map(([title, cell, kind]) =>
      h("td", { class: kind, "data-title": title }, cell(row))))))));
}

export class Pager {
  #page = 0;

  /** @param {() => void} redraw */
  constructor(redraw, size = 50) {
    this.redraw = redraw;
    this.size = size;
  }

  /** @param {number} page */
  turnTo(page) {
    this.#page = page;
    this.redraw();
  }

  /**
   * @template Row
   * @param {(Column<Row> | false)[]} columns @param {Row[]} rows
   * @param {(row: Row) => string} keyOf
   */
  table(columns, rows, keyOf) {
    const lastPage = Math.max(0, Math.ceil(rows.length / this.size) - 1);
    const page = Math.min(this.#page, lastPage);
    const first = page * this.size;
    const shown = rows.slice(first, first + this.size);
    // A button that became `disabled` would drop the focus.
    const turn = (/** @type {string} */ text, /** @type {number} */ to) => {
      const possible = to >= 0 && to <= lastPage;
      return button(text, () => possible && this.turnTo(to), { "aria-disabled": `${!possible}` });
    };
    const range = `${number(first + 1)}–${number(first + shown.length)} of ${number(rows.length)}`;
    return h("div", { class: "card flush", key: "table" },
      table(columns, shown, keyOf),
      lastPage > 0 && h("nav", { class: "pager", "aria-label": "Pages of the table" },
        h("span", { class: "muted" }, range), turn("Previous", page - 1), turn("Next", page + 1)));
  }
}
