// Draws a graph. Workspace text enters only as text nodes.

import { svg } from "../../server/includemap/web/elements.js";
import type { Graph } from "../src/protocol";
import { abbreviate, count, folderOf, nameOf } from "../src/text";
import { Box, layOut, Link, Point, Size, TALL } from "./layout";

export type Node = Graph["nodes"][number];

export interface Drawing extends Size {
  nodes: Map<SVGElement, Node & Point>;
  links: Map<SVGElement, Link>;
}

const PADDING = 8;
const LONGEST_FOLDER = 34;

/** The two lines of a box, at their full length. */
function lines(node: Node): [string, string] {
  return node.folded ? [count(node.folded, "file"), node.label] : [nameOf(node.label), folderOf(node.label)];
}

function box(node: Node, isCentre: boolean, others: string[]): SVGElement {
  const [name, folder] = lines(node);
  const kind = node.folded ? "fold" : isCentre ? "centre" : node.id.startsWith("doc:") ? "documented" : "";
  return svg(
    "g",
    { class: `node ${kind}`, tabindex: 0, role: "button" },
    svg("title", {}, [node.label, node.file?.brief].filter(Boolean).join("\n")),
    svg("rect", { rx: node.folded ? 11 : 4 }),
    svg("text", { class: "name", x: PADDING }, name),
    svg("text", { class: "folder", x: PADDING, y: 30 }, abbreviate(folder, LONGEST_FOLDER, others)),
  );
}

/** Shows `lead` and as much of `whole` as fits. */
function shorten(text: SVGTextElement, width: number, whole: string, others: string[], lead = ""): void {
  text.textContent = lead + whole;
  for (let length = whole.length - 1; length > 2 && text.getComputedTextLength() > width; length--) {
    text.textContent = lead + abbreviate(whole, length, others);
  }
}

function fitInto(shape: SVGElement, node: Node, { x, y, width, height }: Box, others: string[]): void {
  const [name, folder] = shape.querySelectorAll("text") as unknown as [SVGTextElement, SVGTextElement];
  const room = width - 2 * PADDING;
  if (height < TALL || !folder.textContent) {
    folder.remove();
  }
  if (node.folded && !folder.isConnected) {
    shorten(name, room, node.label, others, `${node.folded} in `);
  } else {
    shorten(name, room, lines(node)[0], others);
    shorten(folder, room, lines(node)[1], others);
  }
  name.setAttribute("y", String(folder.isConnected ? 15 : height / 2 + 4));
  shape.querySelector("rect")?.setAttribute("width", String(width));
  shape.querySelector("rect")?.setAttribute("height", String(height));
  shape.setAttribute("transform", `translate(${x - width / 2},${y - height / 2})`);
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
    svg("path", { class: "reach", d: line.join("") }),
    svg("path", { class: "line", d: line.join("") }),
    svg("path", { class: "head", d: `M${end.x},${end.y}l${back},-3.5v7z` }),
  ];
}

export function draw(scene: SVGElement, graph: Graph, room: Size): Drawing {
  const labels = [...new Set(graph.nodes.flatMap(lines))];
  const boxes = graph.nodes.map((node, at) => ({ node, shape: box(node, at === 0, labels) }));
  scene.replaceChildren(...boxes.map(({ shape }) => shape));
  const widthOf = (shape: SVGElement) =>
    Math.ceil(Math.max(...[...shape.querySelectorAll("text")].map((text) => text.getComputedTextLength())));
  const widths = new Map(boxes.map(({ node, shape }) => [node.id, widthOf(shape) + 2 * PADDING]));
  const layout = layOut(graph.links, widths, room);
  const drawing: Drawing = { width: layout.width, height: layout.height, nodes: new Map(), links: new Map() };
  for (const { node, shape } of boxes) {
    const { x, y } = layout.place(node.id);
    fitInto(shape, node, layout.place(node.id), labels);
    shape.classList.toggle(
      "cycle",
      graph.links.some((link) => link.onCycle && link.to === node.id),
    );
    drawing.nodes.set(shape, { ...node, x, y });
  }
  for (const link of graph.links) {
    const { x, y, width, height } = layout.place(link.to);
    const shapes =
      link.from === link.to
        ? [
            svg("path", {
              class: "line",
              d: `M${x + width / 2 - 24},${y - height / 2}c0,-14 16,-14 16,0`,
            }),
          ]
        : arrow(layout.route(link));
    const { site } = link;
    const title = site
      ? `${site.file.path}${site.line ? `:${site.line}` : ""} ${site.condition && `if ${site.condition}`}`
      : "";
    const kinds = [
      link.onCycle && "cycle",
      site?.condition && "conditional",
      layout.isMinor(link) && "minor",
    ];
    const kind = ["link", ...kinds.filter(Boolean)].join(" ");
    const shape = svg("g", { class: kind }, svg("title", {}, title), ...shapes);
    scene.prepend(shape);
    drawing.links.set(shape, link);
  }
  return drawing;
}
