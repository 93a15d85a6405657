// The architecture view of the editor and of the report: its boxes, arrows and clicks.

import { button, html, pathParts, svg } from "./elements.js";
import { arrowsAtRest, route, rowsOf } from "./layers.js";
import { count, digits } from "./text.js";

/** @import * as protocol from "../../../client-vscode/src/protocol" */
/**
 * @typedef {Pick<protocol.Architecture, "components" | "dependencies" | "tangles">} Level
 * @typedef {{ query: protocol.ArchitectureQuery, architecture: Level }} Shown
 */

const DWELL_MS = 200; // the pointer may cross other components on its way to an arrow
const FRAME = `
  <header>
    <nav id="trail" aria-label="Opened components"></nav>
    <span id="tangles"></span>
    <label><input id="tests" type="checkbox" checked> Tests</label>
    <label><input id="all" type="checkbox"> All arrows</label>
  </header>
  <main>
    <div id="picture"><svg id="arrows"></svg><div id="layers">Indexing…</div></div>
  </main>
  <footer>
    <div id="details" aria-live="polite"></div>
    <div id="legend">
      <span class="key">includes, from a layer to those below</span>
      <span class="key cycle">to cut</span>
      <span>Point at a component for all its arrows, and click to open it. Click an arrow for its lines.</span>
    </div>
  </footer>`;

export class ArchitectureView {
  #frame;
  #send;
  /** @type {Shown | undefined} */
  #shown;
  /** @type {Map<string, HTMLElement>} */
  #boxes = new Map();
  #chosen = ""; // the component whose arrows are shown
  #dwelling = 0;

  /**
   * @param {HTMLElement} frame the element that the view fills
   * @param {(message: protocol.FromArchitecturePage) => void} send asks for another level, or for lines
   */
  constructor(frame, send) {
    this.#frame = frame;
    this.#send = send;
    frame.innerHTML = FRAME;
    this.#part("picture").addEventListener("click", ({ target }) => {
      if (target instanceof Element && !target.closest(".component, .link")) {
        this.#choose("");
      }
    });
    document.addEventListener("keydown", ({ key }) => key === "Escape" && this.#choose(""));
    this.#part("tests").addEventListener("change", () => this.#ask({ tests: this.#part("tests").checked }));
    this.#part("all").addEventListener("change", () => this.#drawArrows());
    new ResizeObserver(() => this.#drawArrows()).observe(this.#part("picture"));
  }

  /** @param {Shown} shown */
  show(shown) {
    if (JSON.stringify(shown) !== JSON.stringify(this.#shown)) {
      const isSameView = JSON.stringify(shown.query) === JSON.stringify(this.#shown?.query);
      this.#shown = shown;
      this.#drawHeader(shown);
      this.#drawLayers(shown);
      this.#choose(isSameView ? this.#chosen : "");
    }
  }

  /**
   * Fades the components that a search does not find.
   * @param {(path: string) => boolean} fits
   */
  mark(fits) {
    this.#boxes.forEach((box, path) => box.classList.toggle("unmatched", !fits(path)));
  }

  /** @param {string} id */
  #part(id) {
    return /** @type {HTMLInputElement} */ (this.#frame.querySelector(`#${id}`));
  }

  get #dependencies() {
    return this.#shown?.architecture.dependencies ?? [];
  }

  /** @param {Partial<protocol.ArchitectureQuery>} change */
  #ask(change) {
    if (this.#shown) {
      this.#send({ kind: "query", query: { ...this.#shown.query, ...change } });
    }
  }

  /** @param {protocol.Dependency[]} dependencies */
  #listLines(...dependencies) {
    this.#send({ kind: "lines", dependencies });
  }

  /**
   * @param {protocol.Component} component
   * @param {Shown} shown
   */
  #box({ path, folders, files }, { query, architecture }) {
    const tangle = architecture.tangles.findIndex((one) => one.includes(path));
    const box = button(
      tangle < 0 ? "component" : "component tangled",
      () => this.#ask({ inside: [...query.inside, path] }),
      ...pathParts(path === "." ? "top folder" : path),
      html("span", "size", digits(files)),
    );
    const lines = [...folders.map((one) => one || "."), count(files, "file")];
    box.title = [...lines, ...(tangle < 0 ? [] : [`In tangle ${tangle + 1}`])].join("\n");
    box.dataset.path = path;
    box.addEventListener("mouseenter", () => {
      this.#dwelling = setTimeout(() => this.#choose(path), DWELL_MS);
    });
    box.addEventListener("mouseleave", () => clearTimeout(this.#dwelling));
    box.addEventListener("focus", () => this.#choose(path));
    return box;
  }

  /** @param {Shown} shown */
  #drawHeader({ query, architecture }) {
    const steps = ["Workspace", ...query.inside];
    this.#part("trail").replaceChildren(
      ...steps.map((name, at) =>
        button("step", () => this.#ask({ inside: query.inside.slice(0, at) }), name),
      ),
    );
    const tangles = architecture.tangles.map((members) => {
      const cuts = architecture.dependencies.filter((one) => one.cut && members.includes(one.from));
      const lines = cuts.reduce((sum, one) => sum + one.includes, 0);
      const words = `Tangle of ${members.length}: ${count(lines, "include")} to cut`;
      return button("tangle", () => this.#listLines(...cuts), words);
    });
    this.#part("tangles").replaceChildren(...(tangles.length ? tangles : ["No tangles"]));
    this.#part("tests").checked = query.tests;
  }

  /** @param {Shown} shown */
  #drawLayers(shown) {
    this.#boxes = new Map(shown.architecture.components.map((one) => [one.path, this.#box(one, shown)]));
    const rows = rowsOf(shown.architecture).map((row, at, { length }) =>
      html(
        "section",
        "layer",
        html("span", "number", String(length - 1 - at)),
        ...row.flatMap((one) => this.#boxes.get(one.path) ?? []),
      ),
    );
    this.#part("layers").replaceChildren(
      ...(rows.length ? rows : ["The workspace has no C or C++ files of its own."]),
    );
  }

  #drawArrows() {
    const atRest = arrowsAtRest(this.#dependencies);
    const origin = this.#part("picture").getBoundingClientRect();
    /** @param {string} path */
    const placeOf = (path) => {
      const { x, y, width, height } = this.#boxes.get(path)?.getBoundingClientRect() ?? origin;
      return new DOMRect(x - origin.x, y - origin.y, width, height);
    };
    /** @param {protocol.Dependency} one */
    const isNear = (one) => one.from === this.#chosen || one.to === this.#chosen;
    /** @param {protocol.Dependency} one */
    const rank = (one) => 2 * Number(isNear(one)) + Number(one.cut);
    const showsAll = this.#part("all").checked;
    const arrows = this.#dependencies
      .filter((one) => showsAll || atRest.has(one) || isNear(one))
      .sort((one, other) => rank(one) - rank(other)) // the last is on top, and takes the click
      .map((one) => {
        const { line, head } = route(placeOf(one.from), placeOf(one.to), one.cut);
        const arrow = svg(
          "g",
          {
            class: `link${one.cut ? " cycle" : ""}${isNear(one) ? " near" : ""}`,
            "data-from": one.from,
            "data-to": one.to,
          },
          svg("title", {}, `${one.from} → ${one.to}: ${count(one.includes, "include")}`),
          svg("path", { class: "reach", d: line }),
          svg("path", { class: "line", d: line }),
          svg("path", { class: "head", d: head }),
        );
        arrow.addEventListener("click", () => this.#listLines(one));
        return arrow;
      });
    this.#part("arrows").replaceChildren(...arrows);
  }

  /** The chosen component's arrows as a list too, which is easier to read and works from the keyboard. */
  #drawDetails() {
    const chosen = this.#chosen;
    /** @type {(words: string, own: "from" | "to", other: "from" | "to") => HTMLElement} */
    const list = (words, own, other) => {
      const entries = this.#dependencies
        .filter((one) => one[own] === chosen)
        .sort((one, another) => another.includes - one.includes)
        .map((one) =>
          button(
            one.cut ? "entry cut" : "entry",
            () => this.#listLines(one),
            one[other],
            html("span", "size", digits(one.includes)),
          ),
        );
      return html("div", "list", html("span", "words", words), ...(entries.length ? entries : ["nothing"]));
    };
    this.#part("details").replaceChildren(
      ...(chosen ? [list(`${chosen} includes`, "from", "to"), list("and is included by", "to", "from")] : []),
    );
  }

  /** @param {string} path */
  #choose(path) {
    const chosen = (this.#chosen = this.#boxes.has(path) ? path : "");
    const near = new Set(
      this.#dependencies.flatMap(({ from, to }) => ([from, to].includes(chosen) ? [from, to] : [])),
    );
    this.#frame.classList.toggle("choosing", chosen !== "");
    this.#boxes.forEach((box, own) => {
      box.classList.toggle("chosen", own === chosen);
      box.classList.toggle("near", near.has(own));
    });
    this.#drawDetails();
    this.#drawArrows();
  }
}
