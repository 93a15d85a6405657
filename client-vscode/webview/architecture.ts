// The architecture view: its boxes, arrows and clicks. Workspace text enters only as text nodes.

import type {
  ArchitectureQuery,
  Component,
  Dependency,
  FromArchitecturePage,
  ToArchitecturePage,
} from "../src/protocol";
import { count, nameOf } from "../src/text";
import { element } from "./drawing";
import { arrowsAtRest, route, rowsOf } from "./layers";

const DWELL_MS = 200; // the pointer may cross other components on its way to an arrow

const vscode = acquireVsCodeApi();
const send = (message: FromArchitecturePage) => vscode.postMessage(message);
const part = <Kind extends HTMLElement>(id: string) => document.querySelector<Kind>(`#${id}`)!;
const [tests, all] = [part<HTMLInputElement>("tests"), part<HTMLInputElement>("all")];

let shown: ToArchitecturePage | undefined;
let boxes = new Map<string, HTMLElement>();
let chosen = ""; // the component whose arrows are shown
let dwelling: ReturnType<typeof setTimeout> | undefined;

function html(tag: string, kind: string, ...children: (Node | string)[]): HTMLElement {
  const created = document.createElement(tag);
  created.className = kind;
  created.append(...children);
  return created;
}

function button(kind: string, act: () => void, ...children: (Node | string)[]): HTMLElement {
  const created = html("button", kind, ...children);
  created.addEventListener("click", act);
  return created;
}

function ask(change: Partial<ArchitectureQuery>): void {
  if (shown) {
    send({ kind: "query", query: { ...shown.query, ...change } });
  }
}

function listLines(...dependencies: Dependency[]): void {
  send({ kind: "lines", dependencies });
}

function box({ path, folders, files }: Component, { query, architecture }: ToArchitecturePage): HTMLElement {
  const name = nameOf(path);
  const tangle = architecture.tangles.findIndex((one) => one.includes(path));
  const created = button(
    tangle < 0 ? "component" : "component tangled",
    () => ask({ inside: [...query.inside, path] }),
    html("span", "folder", path.slice(0, -name.length)),
    html("span", "name", path === "." ? "top folder" : name),
    html("span", "size", files.toLocaleString("en-US")),
  );
  const lines = [...folders.map((one) => one || "."), count(files, "file")];
  created.title = [...lines, ...(tangle < 0 ? [] : [`In tangle ${tangle + 1}`])].join("\n");
  created.dataset.path = path;
  created.addEventListener("mouseenter", () => (dwelling = setTimeout(() => choose(path), DWELL_MS)));
  created.addEventListener("mouseleave", () => clearTimeout(dwelling));
  created.addEventListener("focus", () => choose(path));
  return created;
}

function drawHeader({ query, architecture }: ToArchitecturePage): void {
  const steps = ["Workspace", ...query.inside];
  part("trail").replaceChildren(
    ...steps.map((name, at) => button("step", () => ask({ inside: query.inside.slice(0, at) }), name)),
  );
  const tangles = architecture.tangles.map((members) => {
    const cuts = architecture.dependencies.filter((one) => one.cut && members.includes(one.from));
    const lines = cuts.reduce((sum, one) => sum + one.includes, 0);
    const words = `Tangle of ${members.length}: ${count(lines, "include")} to cut`;
    return button("tangle", () => listLines(...cuts), words);
  });
  part("tangles").replaceChildren(...(tangles.length ? tangles : ["No tangles"]));
  tests.checked = query.tests;
}

function drawLayers(data: ToArchitecturePage): void {
  boxes = new Map(data.architecture.components.map((one) => [one.path, box(one, data)]));
  const rows = rowsOf(data.architecture).map((row, at, { length }) =>
    html(
      "section",
      "layer",
      html("span", "number", String(length - 1 - at)),
      ...row.map((one) => boxes.get(one.path)!),
    ),
  );
  part("layers").replaceChildren(
    ...(rows.length ? rows : ["The workspace has no C or C++ files of its own."]),
  );
}

function drawArrows(): void {
  const dependencies = shown?.architecture.dependencies ?? [];
  const atRest = arrowsAtRest(dependencies);
  const isNear = (one: Dependency) => one.from === chosen || one.to === chosen;
  const origin = part("picture").getBoundingClientRect();
  const placeOf = (path: string) => {
    const { x, y, width, height } = boxes.get(path)!.getBoundingClientRect();
    return new DOMRect(x - origin.x, y - origin.y, width, height);
  };
  const drawn = dependencies.filter((one) => all.checked || atRest.has(one) || isNear(one));
  // The last is on top, and takes the click.
  const rank = (one: Dependency) => 2 * Number(isNear(one)) + Number(one.cut);
  const arrows = drawn
    .sort((one, other) => rank(one) - rank(other))
    .map((one) => {
      const { line, head } = route(placeOf(one.from), placeOf(one.to), one.cut);
      const arrow = element(
        "g",
        {
          class: `link${one.cut ? " cycle" : ""}${isNear(one) ? " near" : ""}`,
          "data-from": one.from,
          "data-to": one.to,
        },
        element("title", {}, `${one.from} → ${one.to}: ${count(one.includes, "include")}`),
        element("path", { class: "reach", d: line }),
        element("path", { class: "line", d: line }),
        element("path", { class: "head", d: head }),
      );
      arrow.addEventListener("click", () => listLines(one));
      return arrow;
    });
  part("arrows").replaceChildren(...arrows);
}

/** The chosen component's arrows as a list too, which is easier to read and works from the keyboard. */
function drawDetails(dependencies: Dependency[]): void {
  const list = (words: string, own: "from" | "to", other: "from" | "to") => {
    const entries = dependencies
      .filter((one) => one[own] === chosen)
      .sort((one, another) => another.includes - one.includes)
      .map((one) =>
        button(
          one.cut ? "entry cut" : "entry",
          () => listLines(one),
          one[other],
          html("span", "size", one.includes.toLocaleString("en-US")),
        ),
      );
    return html("div", "list", html("span", "words", words), ...(entries.length ? entries : ["nothing"]));
  };
  part("details").replaceChildren(
    ...(chosen ? [list(`${chosen} includes`, "from", "to"), list("and is included by", "to", "from")] : []),
  );
}

function choose(path: string): void {
  const dependencies = shown?.architecture.dependencies ?? [];
  chosen = boxes.has(path) ? path : "";
  const near = new Set(
    dependencies.flatMap(({ from, to }) => ([from, to].includes(chosen) ? [from, to] : [])),
  );
  document.body.classList.toggle("choosing", chosen !== "");
  boxes.forEach((shape, own) => {
    shape.classList.toggle("chosen", own === chosen);
    shape.classList.toggle("near", near.has(own));
  });
  drawDetails(dependencies);
  drawArrows();
}

window.addEventListener("message", ({ data }: MessageEvent<ToArchitecturePage>) => {
  if (JSON.stringify(data) !== JSON.stringify(shown)) {
    const isSameView = JSON.stringify(data.query) === JSON.stringify(shown?.query);
    drawHeader((shown = data));
    drawLayers(data);
    choose(isSameView ? chosen : "");
  }
});
part("picture").addEventListener(
  "click",
  ({ target }) => !(target as Element).closest(".component, .link") && choose(""),
);
document.addEventListener("keydown", ({ key }) => key === "Escape" && choose(""));
tests.addEventListener("change", () => ask({ tests: tests.checked }));
all.addEventListener("change", drawArrows);
new ResizeObserver(drawArrows).observe(part("picture"));
send({ kind: "ready" });
