// The graph view's controls: direction, depth, pan, zoom, search and clicks.

import { select } from "d3-selection";
import { D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";
import type { Direction, FromGraphPage, GraphQuery, ToGraphPage } from "../src/protocol";
import { draw, Drawing, Node } from "./drawing";
import { asSvg } from "./export";
import { SMALLEST_READABLE } from "./layout";

const MARGIN = 10;

const vscode = acquireVsCodeApi();
const send = (message: FromGraphPage) => vscode.postMessage(message);
const control = <Kind extends Element>(id: string) => document.querySelector<Kind>(`#${id}`)!;
const canvas = control<SVGSVGElement>("canvas");
const scene = control<SVGElement>("scene");
const direction = control<HTMLSelectElement>("direction");
const depth = control<HTMLInputElement>("depth");
const search = control<HTMLInputElement>("search");

let shown: ToGraphPage | undefined;
let drawing: Drawing = { width: 0, height: 0, nodes: new Map(), links: new Map() };
let moved = false; // whether the user has panned or zoomed since the last fit

const viewport = zoom<SVGSVGElement, unknown>()
  .scaleExtent([0.05, 4])
  .on("zoom", (event: D3ZoomEvent<SVGSVGElement, unknown>) => {
    moved = event.sourceEvent !== null;
    scene.setAttribute("transform", event.transform.toString());
  });
select(canvas).call(viewport).on("dblclick.zoom", null);

function centreOn(x: number, y: number, scale: number): void {
  const { width, height } = canvas.getBoundingClientRect();
  viewport.transform(
    select(canvas),
    zoomIdentity
      .translate(width / 2, height / 2)
      .scale(scale)
      .translate(-x, -y),
  );
}

/** Shows everything, unless that takes a scale below `smallest`; then it shows the centre. */
function fit(smallest = SMALLEST_READABLE): void {
  const { width, height } = canvas.getBoundingClientRect();
  const scale = Math.min(1.2, (width - 2 * MARGIN) / drawing.width, (height - 2 * MARGIN) / drawing.height);
  const [centre] = drawing.nodes.values();
  if (centre && scale >= smallest) {
    centreOn(drawing.width / 2, drawing.height / 2, scale);
  } else if (centre) {
    const within = (at: number, size: number, room: number) => {
      const half = (room / 2 - MARGIN) / smallest;
      return size < 2 * half ? size / 2 : Math.min(Math.max(at, half), size - half);
    };
    centreOn(within(centre.x, drawing.width, width), within(centre.y, drawing.height, height), smallest);
  }
}

function ask(change: Partial<GraphQuery>): void {
  if (shown) {
    send({ kind: "query", query: { ...shown.query, opened: [], ...change } });
  }
}

function activate(node: Node, recentre: boolean): void {
  if (!node.file) {
    ask({ opened: [...(shown?.query.opened ?? []), node.id] });
  } else if (recentre) {
    ask({ file: node.id });
  } else {
    send({ kind: "open", site: { file: node.file } });
  }
}

function markMatches(): (Node & { x: number; y: number })[] {
  const wanted = search.value.trim().toLowerCase();
  const fits = (node: Node) =>
    wanted !== "" && [node.label, ...node.members].some((path) => path.toLowerCase().includes(wanted));
  canvas.classList.toggle("searching", wanted !== "");
  drawing.nodes.forEach((node, shape) => shape.classList.toggle("match", fits(node)));
  return [...drawing.nodes.values()].filter(fits);
}

function markLinksOf(id?: string): void {
  drawing.links.forEach((link, shape) => shape.classList.toggle("near", link.from === id || link.to === id));
}

function redraw({ graph }: ToGraphPage): void {
  const { width, height } = canvas.getBoundingClientRect();
  drawing = draw(scene, graph, { width: width - 2 * MARGIN, height: height - 2 * MARGIN });
  drawing.nodes.forEach((node, shape) => {
    shape.addEventListener("click", (event) => activate(node, event.shiftKey));
    shape.addEventListener("keydown", (event) => event.key === "Enter" && activate(node, event.shiftKey));
    shape.addEventListener("mouseenter", () => markLinksOf(node.id));
    shape.addEventListener("mouseleave", () => markLinksOf());
  });
  drawing.links.forEach(({ site }, shape) =>
    shape.addEventListener("click", () => site && send({ kind: "open", site })),
  );
  markMatches();
}

window.addEventListener("message", ({ data }: MessageEvent<ToGraphPage>) => {
  const sameQuery = JSON.stringify(data.query) === JSON.stringify(shown?.query);
  if (sameQuery && JSON.stringify(data.graph) === JSON.stringify(shown?.graph)) {
    return;
  }
  direction.value = data.query.direction;
  depth.value = String(data.query.depth);
  redraw((shown = data));
  if (!sameQuery || !moved) {
    fit();
  }
});

let nextMatch = 0;
search.addEventListener("input", () => {
  nextMatch = 0;
  markMatches();
});
search.addEventListener("keydown", (event) => {
  const matches = markMatches();
  const match = event.key === "Enter" ? matches[nextMatch++ % matches.length] : undefined;
  if (match) {
    centreOn(match.x, match.y, 1);
  }
});
direction.addEventListener("change", () => ask({ direction: direction.value as Direction }));
depth.addEventListener("change", () =>
  ask({ depth: Math.min(9, Math.max(1, Math.round(depth.valueAsNumber) || 1)) }),
);
control("fit").addEventListener("click", () => fit(0));
control("export").addEventListener("click", () => send({ kind: "export", svg: asSvg(scene, drawing) }));
new ResizeObserver(() => {
  if (shown && !moved) {
    redraw(shown);
    fit();
  }
}).observe(document.body);
send({ kind: "ready" });
