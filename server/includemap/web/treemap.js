// The report's treemap. `report/treemap.py` has laid it out, in shares of each frame, so it fits any window.

import { button, html } from "./elements.js";
import { count, digits, nameOf, percent } from "./text.js";

/**
 * @typedef {[left: number, top: number, width: number, height: number]} Box in percent
 * @typedef {{ name: string, kind: string, amount: number, brought: number, box: Box }} Tile
 * @typedef {{ name: string, amount: number, units: number, tiles: Tile[] }} Group
 * @typedef {Tile & Group} Block a group in the overview, or all the small ones together
 * @typedef {object} Treemap
 * @property {string} by what the groups are: "target" or "component"
 * @property {string} measure
 * @property {Group} whole
 * @property {Group[]} groups
 * @property {Block[]} overview
 */

const LEAST_FOR_NAME = { width: 44, height: 19 }; // in pixels
const LEAST_FOR_FIGURE = { width: 60, height: 48 };
const WIDTH_OF_WORDS = 120;
const HEADER_KINDS = ["own", "hot", "other"];
const TITLE_HEIGHT = 22;

export class TreemapView {
  #data;
  #pick;
  #controls = html("div", "controls");
  #canvas = html("div", "canvas");
  #tip = html("div", "tip");
  /** @type {Group | undefined} */
  #opened; // none for the overview
  /** @type {Map<Element, { text: string, tip: string[] }>} */
  #drawn = new Map();
  /** @type {(text: string) => boolean} */
  #fits = () => true;

  /**
   * @param {HTMLElement} frame
   * @param {Treemap} data
   * @param {(path: string) => void} pick is given a header that was clicked
   */
  constructor(frame, data, pick) {
    this.#data = data;
    this.#pick = pick;
    this.#tip.hidden = true;
    frame.prepend(this.#controls, this.#canvas, this.#tip);
    this.#canvas.addEventListener("pointermove", (event) => this.#showTip(event));
    this.#canvas.addEventListener("pointerleave", () => (this.#tip.hidden = true));
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
  }

  /** @param {string} name */
  open(name) {
    this.#show(this.#data.groups.find((one) => one.name === name));
  }

  /**
   * Fades the tiles that a search does not find.
   * @param {(text: string) => boolean} fits
   */
  mark(fits) {
    this.#fits = fits;
    this.#drawn.forEach(({ text }, shape) => shape.classList.toggle("unmatched", !fits(text)));
  }

  /** @param {Group | undefined} group */
  #show(group) {
    this.#opened = group;
    this.#tip.hidden = true;
    this.#draw();
  }

  #draw() {
    const { by, whole, overview } = this.#data;
    const opened = this.#opened;
    /** @type {(words: string, group: Group | undefined) => HTMLElement} */
    const tab = (words, group) => button(opened === group ? "tab on" : "tab", () => this.#show(group), words);
    this.#controls.replaceChildren(
      html(
        "span",
        "tabs",
        tab(`By ${by}`, undefined),
        tab("By header", whole),
        ...(opened && opened !== whole ? [tab(opened.name, opened)] : []),
      ),
      html("span", "about", this.#figures(opened ?? whole)),
    );
    this.#drawn.clear();
    const room = this.#canvas.getBoundingClientRect();
    this.#canvas.replaceChildren(
      ...(opened
        ? opened.tiles.map((tile) => this.#tile(tile, opened, room))
        : overview.map((block) => this.#block(block, room))),
    );
    this.mark(this.#fits);
  }

  /** @param {Group} group */
  #figures({ amount, units }) {
    const { whole, measure } = this.#data;
    const share = amount === whole.amount ? "" : `, ${percent(amount / whole.amount)} of the build`;
    return `${count(amount, measure)} in ${count(units, "unit")}${share}`;
  }

  /**
   * @param {Block} block
   * @param {Size} room
   */
  #block(block, room) {
    const { whole, groups } = this.#data;
    const open = () =>
      block.kind === "rest"
        ? document.getElementById("groups")?.scrollIntoView()
        : this.#show(groups.find((one) => one.name === block.name));
    const size = sizeOf(block.box, room);
    const share = html("span", "figure", percent(block.amount / whole.amount));
    const title = button("title", open, html("span", "name", lastPart(block.name, size)), share);
    this.#drawn.set(title, { text: block.name, tip: [block.name, this.#figures(block)] });
    const inner = { ...size, height: size.height - TITLE_HEIGHT };
    const tiles = html("div", "tiles", ...block.tiles.map((tile) => this.#tile(tile, block, inner)));
    tiles.addEventListener("click", open);
    return placed(html("div", "block", title, tiles), block.box);
  }

  /**
   * @param {Tile} tile
   * @param {Group} group
   * @param {Size} room
   */
  #tile({ name, kind, amount, brought, box }, group, room) {
    const { whole, measure } = this.#data;
    const isHeader = HEADER_KINDS.includes(kind);
    const shape = placed(html("div", `tile ${kind}`), box);
    const { width, height } = sizeOf(box, room);
    const share = percent(amount / group.amount);
    shape.style.setProperty("--strength", `${Math.min(100, 55 + Math.sqrt(width * height) / 4)}%`);
    if (width >= LEAST_FOR_NAME.width && height >= LEAST_FOR_NAME.height) {
      const rest = width < WIDTH_OF_WORDS ? `+${name.split(" ")[0]}` : name;
      shape.append(html("span", "name", kind === "rest" ? rest : nameOf(name)));
    }
    if (width >= LEAST_FOR_FIGURE.width && height >= LEAST_FOR_FIGURE.height) {
      shape.append(html("span", "figure", percent(amount / (this.#opened ?? whole).amount)));
    }
    if (this.#opened && isHeader) {
      shape.addEventListener("click", () => this.#pick(name));
    }
    const tip = [
      name,
      `${count(amount, measure)}, ${share} of ${group === whole ? "the build" : group.name}`,
    ];
    if (brought) {
      tip.push(`${digits(brought)} of those are in the system or third-party headers that it brings`);
    }
    this.#drawn.set(shape, { text: `${group.name} ${name}`, tip });
    return shape;
  }

  /** @param {PointerEvent} event */
  #showTip({ target, clientX, clientY }) {
    const shape = target instanceof Element && target.closest(".tile, .title");
    const [name = "", ...figures] = (shape && this.#drawn.get(shape)?.tip) || [];
    this.#tip.hidden = !name;
    this.#tip.replaceChildren(html("b", "", name), ...figures.map((line) => html("div", "", line)));
    const left = Math.min(clientX + 14, document.documentElement.clientWidth - this.#tip.offsetWidth - 8);
    const below = clientY + 18 + this.#tip.offsetHeight < innerHeight;
    this.#tip.style.translate = `${left}px ${below ? clientY + 18 : clientY - 10 - this.#tip.offsetHeight}px`;
  }
}

/** @typedef {{ width: number, height: number }} Size */

/** @type {(box: Box, room: Size) => Size} */
const sizeOf = ([, , width, height], room) => ({
  width: (width * room.width) / 100,
  height: (height * room.height) / 100,
});

/**
 * A long path would be cut at its end, where it differs from the others.
 * @type {(path: string, room: Size) => string}
 */
const lastPart = (path, { width }) => (7 * path.length + 50 > width ? nameOf(path) : path);

/** @type {(shape: HTMLElement, box: Box) => HTMLElement} */
function placed(shape, [left, top, width, height]) {
  shape.style.cssText = `left: ${left}%; top: ${top}%; width: ${width}%; height: ${height}%`;
  return shape;
}
