// Lays a graph out with dagre, and draws it. Workspace text enters only as text nodes.

import { graphlib, layout } from "@dagrejs/dagre";
import type { Graph } from "../src/protocol";
import { count, folderOf, nameOf } from "../src/text";

export type Node = Graph["nodes"][number];
export type Link = Graph["links"][number];
type Point = { x: number; y: number };

export interface Drawing {
  width: number;
  height: number;
  nodes: Map<SVGElement, Node & Point>;
  links: Map<SVGElement, Link>;
}

const HEIGHT = 36;
const PADDING = 10;
const LONGEST_FOLDER = 34;

export function element(
  tag: string,
  attributes: Record<string, string | number>,
  ...children: (SVGElement | string)[]
) {
  const created = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => created.setAttribute(name, String(value)));
  created.append(...children);
  return created;
}

function lines(node: Node): [string, string] {
  const folder = node.folded ? node.label : folderOf(node.label);
  const short = folder.length > LONGEST_FOLDER ? `…${folder.slice(1 - LONGEST_FOLDER)}` : folder;
  return [node.folded ? count(node.folded, "file") : nameOf(node.label), short];
}

function box(node: Node, isCentre: boolean): SVGElement {
  const [name, folder] = lines(node);
  const kind = node.folded ? "fold" : isCentre ? "centre" : node.id.startsWith("doc:") ? "documented" : "";
  return element(
    "g",
    { class: `node ${kind}`, tabindex: 0, role: "button" },
    element("title", {}, [node.label, node.file?.brief].filter(Boolean).join("\n")),
    element("rect", { height: HEIGHT, rx: node.folded ? 14 : 4 }),
    element("text", { class: "name", x: PADDING, y: folder ? 15 : 22 }, name),
    element("text", { class: "folder", x: PADDING, y: 29 }, folder),
  );
}

/** A smooth line that leaves and enters each point level, and the head of its arrow. */
function arrow(points: Point[]): SVGElement[] {
  const line = points.map(({ x, y }, at) => {
    const before = points[at - 1];
    return before ? `C${(before.x + x) / 2},${before.y} ${(before.x + x) / 2},${y} ${x},${y}` : `M${x},${y}`;
  });
  const [before = { x: 0, y: 0 }, end = before] = points.slice(-2);
  const back = end.x >= before.x ? -7 : 7;
  return [
    element("path", { class: "reach", d: line.join("") }),
    element("path", { class: "line", d: line.join("") }),
    element("path", { class: "head", d: `M${end.x},${end.y}l${back},-3.5v7z` }),
  ];
}

export function draw(scene: SVGElement, graph: Graph): Drawing {
  const boxes = graph.nodes.map((node, at) => ({ node, shape: box(node, at === 0) }));
  scene.replaceChildren(...boxes.map(({ shape }) => shape));
  const laid = new graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 12, edgesep: 6, ranksep: 48 });
  for (const { node, shape } of boxes) {
    const widths = [...shape.querySelectorAll("text")].map((text) => text.getComputedTextLength());
    laid.setNode(node.id, { width: Math.ceil(Math.max(...widths)) + 2 * PADDING, height: HEIGHT });
  }
  graph.links.filter((link) => link.from !== link.to).forEach((link) => laid.setEdge(link.from, link.to, {}));
  layout(laid);
  const place = (id: string) => laid.node(id) as Point & { width: number };
  // Boxes of one column share its width, so that lines bend only in the gaps between columns.
  const columns = new Map<number, number>();
  const places = laid.nodes().map(place);
  places.forEach(({ x, width }) => columns.set(x, Math.max(width, columns.get(x) ?? 0)));
  places.forEach((one) => (one.width = columns.get(one.x) ?? one.width));
  const { width = 0, height = 0 } = laid.graph() as { width?: number; height?: number };
  const drawing: Drawing = { width, height, nodes: new Map(), links: new Map() };
  for (const { node, shape } of boxes) {
    const { x, y, width } = place(node.id);
    shape.querySelector("rect")?.setAttribute("width", String(width));
    shape.setAttribute("transform", `translate(${x - width / 2},${y - HEIGHT / 2})`);
    shape.classList.toggle(
      "cycle",
      graph.links.some((link) => link.onCycle && link.to === node.id),
    );
    drawing.nodes.set(shape, { ...node, x, y });
  }
  for (const link of graph.links) {
    const [from, to] = [place(link.from), place(link.to)];
    const way = to.x > from.x ? 1 : -1;
    const aside = way < 0 ? 8 : 0; // so that the two edges of a short cycle stay apart
    const bends = link.from === link.to ? [] : (laid.edge(link.from, link.to) as { points: Point[] }).points;
    const across = bends.slice(1, -1).flatMap(({ x, y }) => {
      const width = columns.get(x);
      return width ? [-way, way].map((side) => ({ x: x + (side * width) / 2, y })) : [];
    });
    const start = { x: from.x + (way * from.width) / 2, y: from.y + aside };
    const end = { x: to.x - (way * to.width) / 2, y: to.y + aside };
    const shapes =
      link.from === link.to
        ? [element("path", { class: "line", d: `M${end.x - 24},${to.y - HEIGHT / 2}c0,-14 16,-14 16,0` })]
        : arrow([start, ...across, end]);
    const { site } = link;
    const title = site
      ? `${site.file.path}${site.line ? `:${site.line}` : ""} ${site.condition && `if ${site.condition}`}`
      : "";
    const kind = `link ${link.onCycle ? "cycle" : ""} ${site?.condition ? "conditional" : ""}`;
    const shape = element("g", { class: kind }, element("title", {}, title), ...shapes);
    scene.prepend(shape);
    drawing.links.set(shape, link);
  }
  return drawing;
}
