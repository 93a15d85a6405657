// The report's tables. Only the rows in view are in the document, so a long table costs nothing to open.

import { button, html, pathParts, prose } from "./elements.js";
import { digits, percent } from "./text.js";

/**
 * As `report/tables.py` writes them.
 * @typedef {"path" | "number" | "share" | "severity" | "code" | "text" | "detail"} ColumnKind
 * @typedef {(string | number | null)[]} Row
 * @typedef {{ title: string, kind: ColumnKind }} Column
 * @typedef {{ title: string, about: string, columns: Column[], rows: Row[], empty: string, notes: string[] }} Table
 */

const FIRST_ROWS = 10;
const MORE_ROWS = 100;

export class TableView {
  #table;
  #pick;
  #largest; // the share that fills a bar
  #body = html("tbody", "");
  #grid;
  #foot = html("p", "foot");
  /** @type {Row[]} */
  #found = [];
  #limit = FIRST_ROWS;

  /**
   * @param {HTMLElement} frame
   * @param {Table} table
   * @param {(path: string) => void} pick is given a path that was clicked
   */
  constructor(frame, table, pick) {
    this.#table = table;
    this.#pick = pick;
    const shares = table.columns.findIndex(({ kind }) => kind === "share");
    this.#largest = table.rows.reduce((most, row) => Math.max(most, Number(row[shares])), 0);
    const titles = table.columns.flatMap(({ title, kind }) =>
      kind === "detail" ? [] : html("th", kind, title),
    );
    this.#grid = html("table", "", html("thead", "", html("tr", "", ...titles)), this.#body);
    frame.append(
      html("h2", "", table.title),
      html("p", "about", ...prose(table.about)),
      html("div", "card", this.#grid, this.#foot),
      ...table.notes.map((text) => html("p", "note", ...prose(text))),
    );
  }

  /**
   * Shows the rows that fit, and gives their number.
   * @param {(text: string) => boolean} fits
   */
  filter(fits) {
    this.#found = this.#table.rows.filter((row) =>
      fits(row.filter((one) => typeof one === "string").join(" ")),
    );
    this.#limit = FIRST_ROWS;
    this.#draw();
    return this.#found.length;
  }

  #draw() {
    const { rows, empty } = this.#table;
    const shown = this.#found.slice(0, this.#limit);
    this.#body.replaceChildren(...shown.map((row) => this.#row(row)));
    const showMore = () => {
      this.#limit += MORE_ROWS;
      this.#draw();
    };
    this.#grid.hidden = !shown.length;
    this.#foot.hidden = shown.length > 0 && shown.length === this.#found.length;
    this.#foot.replaceChildren(
      ...(shown.length
        ? [`${digits(shown.length)} of ${digits(this.#found.length)} `, button("link", showMore, "Show more")]
        : [rows.length ? "Nothing here matches the search." : empty]),
    );
  }

  /**
   * A detail is too long for a column, and goes below the first cell's text.
   * @param {Row} row
   */
  #row(row) {
    const shape = html("tr", "");
    for (const [at, { kind }] of this.#table.columns.entries()) {
      const value = row[at] ?? null;
      if (kind !== "detail") {
        shape.append(html("td", kind, ...this.#cell(kind, value)));
      } else if (value) {
        shape.firstElementChild?.append(html("div", "detail", ...prose(String(value))));
      }
    }
    return shape;
  }

  /**
   * @param {ColumnKind} kind
   * @param {string | number | null} value
   */
  #cell(kind, value) {
    if (typeof value === "number") {
      return kind === "share" ? [html("span", "", percent(value)), this.#bar(value)] : [digits(value)];
    }
    if (value && kind === "path") {
      return [button("plain", () => this.#pick(value.replace(/:\d+$/, "")), ...pathParts(value))];
    }
    return value && kind === "severity" ? [html("span", `badge ${value}`, value)] : [value ?? ""];
  }

  /** @param {number} share */
  #bar(share) {
    const filled = html("i", "");
    filled.style.width = `${(100 * share) / this.#largest}%`;
    return html("span", "bar", filled);
  }
}
