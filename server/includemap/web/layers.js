// Where the components and arrows of an architecture go. Each layer is a row that wraps, so text keeps its size.

/** @import { Architecture, Component, Dependency } from "../../../client-vscode/src/protocol" */

const MOST_CUTS = 12; // drawn at rest
const SWEEPS = 6;

/**
 * Highest first. In each, a component stands near those that it shares arrows with.
 * @param {Pick<Architecture, "components" | "dependencies">} architecture
 */
export function rowsOf({ components, dependencies }) {
  /** @type {Component[][]} */
  const rows = [];
  components.forEach((one) => (rows[one.layer] ??= []).push(one));
  /** @type {Map<string, string[]>} */
  const neighbours = new Map(components.map((one) => [one.path, []]));
  for (const { from, to } of dependencies.filter((one) => one.essential)) {
    neighbours.get(from)?.push(to);
    neighbours.get(to)?.push(from);
  }
  /** @type {Map<string, number>} */
  const places = new Map();
  /** @param {Component[]} row */
  const place = (row) => row.forEach((one, at) => places.set(one.path, at - (row.length - 1) / 2));
  rows.forEach(place);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const row of sweep % 2 ? [...rows].reverse() : rows) {
      /** @param {Component} component */
      const pull = ({ path }) => {
        const near = neighbours.get(path) ?? [];
        return near.reduce((sum, other) => sum + (places.get(other) ?? 0), 0) / (near.length || 1);
      };
      const pulls = new Map(row.map((one) => [one, pull(one)]));
      place(row.sort((one, other) => (pulls.get(one) ?? 0) - (pulls.get(other) ?? 0)));
    }
  }
  // Those with no arrow go last, so that in a row that wraps no arrow has to cross them.
  /** @param {Component} component */
  const isAlone = ({ path }) => Number(!neighbours.get(path)?.length);
  return rows.map((row) => row.sort((one, other) => isAlone(one) - isAlone(other))).reverse();
}

/**
 * Those that no longer way implies, and the largest cuts. All together would hide the components.
 * @param {Dependency[]} dependencies
 */
export function arrowsAtRest(dependencies) {
  const cuts = dependencies.filter((one) => one.cut).sort((one, other) => other.includes - one.includes);
  return new Set([...dependencies.filter((one) => one.essential), ...cuts.slice(0, MOST_CUTS)]);
}

/**
 * The SVG paths of an arrow from box to box. It leaves each towards the other, so the arrows of one box fan out.
 * @param {DOMRect} from
 * @param {DOMRect} to
 * @param {boolean} isCut
 */
export function route(from, to, isCut) {
  /** @param {DOMRect} box */
  const middle = (box) => box.x + box.width / 2;
  // A cut keeps to one side, apart from the arrow that runs the other way.
  /** @type {(box: DOMRect, other: DOMRect) => number} */
  const port = (box, other) =>
    middle(box) + box.width * (0.3 * Math.tanh((middle(other) - middle(box)) / 300) + (isCut ? 0.12 : -0.04));
  const way = to.y > from.y ? 1 : -1;
  const [x1, x2] = [port(from, to), port(to, from)];
  const [y1, y2] = way > 0 ? [from.bottom, to.top] : [from.top, to.bottom];
  const bend = way * Math.min(50, Math.abs(y2 - y1) * 0.6);
  // A long arrow that went straight down would seem to join each box that it passes behind.
  const bow =
    (isCut ? 1 : -1) * 0.9 * Math.max(0, Math.abs(y2 - y1) - 60) * Math.exp(-Math.abs(x2 - x1) / 150);
  const aside = Math.sign(bow) * Math.min(Math.abs(bow) + (Math.abs(bow) > 15 ? 80 : 0), 0.6 * x1);
  const end = y2 - 5 * way;
  return {
    line: `M${x1},${y1}C${x1 + 1.5 * aside},${y1 + bend} ${x2 + 0.25 * aside},${end - bend} ${x2},${end}`,
    head: `M${x2},${y2}l-3.5,${-7 * way}h7z`,
  };
}
