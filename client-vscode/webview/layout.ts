// Where the boxes of a graph go, and the points that its links pass.

import { graphlib, layout } from "@dagrejs/dagre";
import type { Graph } from "../src/protocol";

export type Link = Graph["links"][number];
export type Point = { x: number; y: number };
export type Size = { width: number; height: number };
export type Box = Point & Size; // by its middle

interface Layout extends Size {
  place: (id: string) => Box;
  route: (link: Link) => Point[];
  isMinor: (link: Link) => boolean; // it crosses the picture, and is drawn faintly
}

/** The width that each box would like, the centre's first. */
type Widths = Map<string, number>;

export const SMALLEST_READABLE = 0.9; // of the natural size
export const TALL = 36; // a box of two lines
const LOW = 22;
const NARROWEST = 110;
const [ROW_GAP, COLUMN_GAP, BOW] = [5, 24, 14];

/** In layers if those can be read in the room that there is, and else in a tight table. */
export function layOut(links: Link[], widths: Widths, room: Size): Layout {
  const layers = layered(links, widths);
  const fits = Math.min(room.width / layers.width, room.height / layers.height) >= SMALLEST_READABLE;
  return fits ? layers : tabular(links, widths, room);
}

function across(from: Box, to: Box, between: (way: number) => Point[] = () => []): Point[] {
  const way = to.x > from.x ? 1 : -1;
  const aside = way < 0 ? 6 : 0; // so that the two edges of a short cycle stay apart
  const start = { x: from.x + (way * from.width) / 2, y: from.y + aside };
  return [start, ...between(way), { x: to.x - (way * to.width) / 2, y: to.y + aside }];
}

/** Every link runs from left to right, unless it closes a cycle. */
function layered(links: Link[], widths: Widths): Layout {
  const laid = new graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 12, edgesep: 6, ranksep: 48 });
  widths.forEach((width, id) => laid.setNode(id, { width, height: TALL }));
  links.filter((link) => link.from !== link.to).forEach((link) => laid.setEdge(link.from, link.to, {}));
  layout(laid);
  const place = (id: string) => laid.node(id) as Box;
  // Boxes of one column share its width, so that lines bend only in the gaps between columns.
  const columns = new Map<number, number>();
  const boxes = laid.nodes().map(place);
  boxes.forEach(({ x, width }) => columns.set(x, Math.max(width, columns.get(x) ?? 0)));
  boxes.forEach((one) => (one.width = columns.get(one.x) ?? one.width));
  const route = ({ from, to }: Link) =>
    across(place(from), place(to), (way) =>
      (laid.edge(from, to) as { points: Point[] }).points.slice(1, -1).flatMap(({ x, y }) => {
        const width = columns.get(x);
        return width ? [-way, way].map((side) => ({ x: x + (side * width) / 2, y })) : [];
      }),
    );
  const { width = 0, height = 0 } = laid.graph() as Partial<Size>;
  return { width, height, place, route, isMinor: () => false };
}

/** The steps from the centre to each box: negative for includers. */
function distances(links: Link[], centre: string): Map<string, number> {
  const steps = new Map([[centre, 0]]);
  // A map's loop also visits what is added during it.
  for (const [id, step] of steps) {
    links.forEach(({ from, to }) => step >= 0 && from === id && !steps.has(to) && steps.set(to, step + 1));
    links.forEach(({ from, to }) => step <= 0 && to === id && !steps.has(from) && steps.set(from, step - 1));
  }
  return steps;
}

/** One column for each distance from the centre. Boxes give up their second line and their width to fit. */
function tabular(links: Link[], widths: Widths, room: Size): Layout {
  const ids = [...widths.keys()];
  const steps = distances(links, ids[0] ?? "");
  const step = (id: string) => steps.get(id) ?? 1;
  const order = [...new Set(ids.map(step))].sort((a, b) => a - b);
  const columns = order.map((one) => ids.filter((id) => step(id) === one));
  const rows = Math.max(...columns.map((column) => column.length));
  const tall = rows * (TALL + ROW_GAP) * SMALLEST_READABLE <= room.height ? TALL : LOW;
  const height = rows * (tall + ROW_GAP) - ROW_GAP;

  const wishes = columns.map((column) => Math.max(...column.map((id) => widths.get(id) ?? 0)));
  const total = (cap: number) => wishes.reduce((sum, wish) => sum + Math.min(wish, cap), BOW);
  const spare = (cap: number) => (room.width - total(cap)) / Math.max(1, columns.length - 1);
  let cap = Math.max(...wishes);
  while (cap > NARROWEST && spare(cap) < COLUMN_GAP) {
    cap--;
  }
  const gap = Math.min(Math.max(spare(cap), COLUMN_GAP), 4 * COLUMN_GAP);

  const boxes = new Map<string, Box>();
  let left = 0;
  columns.forEach((column, at) => {
    const width = Math.min(wishes[at] ?? cap, cap);
    const y = (row: number) => height / 2 + (row - (column.length - 1) / 2) * (tall + ROW_GAP);
    column.forEach((id, row) => boxes.set(id, { x: left + width / 2, y: y(row), width, height: tall }));
    left += width + gap;
  });
  const place = (id: string) => boxes.get(id)!;
  const route = (link: Link) => {
    const [from, to] = [place(link.from), place(link.to)];
    const x = from.x + from.width / 2;
    const bow = [
      { x, y: from.y },
      { x: x + BOW, y: (from.y + to.y) / 2 },
      { x, y: to.y },
    ];
    return from.x === to.x ? bow : across(from, to);
  };
  const isMinor = ({ from, to }: Link) => step(to) - step(from) !== 1;
  return { width: left - gap + BOW, height, place, route, isMinor };
}
