// Fills the report's page from the data in it, and joins its parts through the search box.

import { ArchitectureView } from "./architecture.js";
import { html, prose } from "./elements.js";
import { TableView } from "./tables.js";
import { count, digits } from "./text.js";
import { TreemapView } from "./treemap.js";

/** @import { ArchitectureQuery, Component, Dependency } from "../../../client-vscode/src/protocol" */
/**
 * As `report/contents.py` and `report/levels.py` write them.
 * @typedef {object} StoredLevel
 * @property {Component[]} components
 * @property {(Dependency & { lines?: string[] })[]} dependencies
 * @property {string[][]} tangles
 * @property {[component: string, level: number][]} inside
 * @property {string[]} files some of them, if there is a single component
 *
 * @typedef {object} Contents
 * @property {string} name
 * @property {string} origin
 * @property {{ figure: string, words: string, section: string }[]} summary
 * @property {string} estimate empty if the costs are exact
 * @property {string[]} caveats
 * @property {import("./treemap.js").Treemap | null} treemap
 * @property {Record<string, import("./tables.js").Table>} tables by the id of their place in the page
 * @property {{ withTests: number, withoutTests: number, levels: StoredLevel[] }} architecture
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {Contents} */
const contents = JSON.parse(byId("contents").textContent);
const search = byId("search");

/** @type {(text: string) => boolean} */
let fitsSearch = () => true;

function applySearch() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  fitsSearch = (text) => words.every((word) => text.toLowerCase().includes(word));
  treemap?.mark(fitsSearch);
  architecture.mark(fitsSearch);
  for (const [id, table] of tables) {
    const found = table.filter(fitsSearch);
    const badge = document.querySelector(`nav [href="#${id}"] span`);
    badge?.replaceChildren(words.length ? digits(found) : "");
  }
}

/** @param {string} path */
function searchFor(path) {
  search.value = path;
  applySearch();
}

/** @param {string} name */
function openGroup(name) {
  treemap?.open(name);
  byId("cost").scrollIntoView();
}

/**
 * @param {string} title
 * @param {{ heading?: string, lines: string[], total: number }[]} lists
 */
function showList(title, lists) {
  byId("list-title").textContent = title;
  byId("list-lines").replaceChildren(
    ...lists.flatMap(({ heading, lines, total }) => [
      ...(heading ? [html("h3", "", heading)] : []),
      ...lines.map((line) => html("p", "", line)),
      ...(total > lines.length
        ? [html("p", "note", `${digits(total - lines.length)} more are left out.`)]
        : []),
    ]),
  );
  document.querySelector("dialog")?.showModal();
}

/** @param {(Dependency & { lines?: string[] })[]} dependencies */
function listIncludes(dependencies) {
  const total = dependencies.reduce((sum, one) => sum + one.includes, 0);
  const areCuts = dependencies.every((one) => one.cut);
  showList(
    `${count(total, "include")}${areCuts ? " to cut: a good set, not proven least" : ""}`,
    dependencies.map(({ from, to, lines = [], includes }) => ({
      heading: `${from} → ${to}`,
      lines,
      total: includes,
    })),
  );
}

/**
 * The deepest stored level on the way to the one that is asked for.
 * @param {ArchitectureQuery} query
 */
function levelFor({ inside, tests }) {
  const { levels, withTests, withoutTests } = contents.architecture;
  let level = /** @type {StoredLevel} */ (levels[tests ? withTests : withoutTests]);
  for (const [depth, component] of inside.entries()) {
    const next = levels[new Map(level.inside).get(component) ?? -1];
    if (!next) {
      return { level, trail: inside.slice(0, depth) };
    }
    level = next;
  }
  return { level, trail: inside };
}

/** @type {string[]} */
let openedTrail = [];

/** @param {ArchitectureQuery} query */
function showLevel(query) {
  const { level, trail } = levelFor(query);
  const goesDeeper = query.inside.length > openedTrail.length;
  if (goesDeeper && trail.length < query.inside.length) {
    const lines = [
      "This is left out to keep the report small. The editor and the components command show it.",
    ];
    showList(`Inside ${query.inside.at(-1)}`, [{ lines, total: 1 }]);
  } else if (goesDeeper && level.files.length) {
    const total = level.components[0]?.files ?? 0;
    showList(`${count(total, "file")} in ${trail.at(-1)}`, [{ lines: level.files, total }]);
  } else {
    openedTrail = trail;
    architecture.show({ query: { ...query, inside: trail }, architecture: level });
    architecture.mark(fitsSearch);
  }
}

function architectureView() {
  // The view's styles are written for a page of its own.
  const frame = html("div", "view");
  const styles = document.querySelector("template")?.content ?? "";
  byId("layers").attachShadow({ mode: "open" }).append(styles, frame);
  return new ArchitectureView(frame, (message) => {
    if (message.kind === "query") {
      showLevel(message.query);
    } else if (message.kind === "lines") {
      listIncludes(message.dependencies);
    }
  });
}

function drawOpening() {
  byId("name").textContent = contents.name;
  byId("origin").textContent = contents.origin;
  for (const { figure, words, section } of contents.summary) {
    const card = html("a", "card", html("b", "", figure), words);
    card.setAttribute("href", `#${section}`);
    byId("summary").append(card);
  }
  document.body.classList.toggle("estimate", Boolean(contents.estimate));
  byId("caveats").hidden = !contents.caveats.length;
  byId("headline").textContent = contents.estimate || "Some input is left out";
  document
    .querySelector("#caveats ul")
    ?.append(...contents.caveats.map((text) => html("li", "", ...prose(text))));
  byId("cost-by").textContent = contents.treemap?.by ?? "target";
  const hasHotspots = contents.treemap?.groups.some(({ tiles }) => tiles.some(({ kind }) => kind === "hot"));
  document.querySelector(".legend .hot")?.toggleAttribute("hidden", !hasHotspots);
  byId("treemap").hidden = !contents.treemap;
  byId("no-treemap").hidden = Boolean(contents.treemap);
}

drawOpening();
const treemap = contents.treemap && new TreemapView(byId("treemap"), contents.treemap, searchFor);
const architecture = architectureView();
const tables = new Map(
  Object.entries(contents.tables).map(([id, table]) => [
    id,
    new TableView(byId(id), table, id === "groups" ? openGroup : searchFor),
  ]),
);
showLevel({ inside: [], tests: true });
applySearch();
search.addEventListener("input", applySearch);
