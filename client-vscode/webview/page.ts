// Puts a Doxygen page or the manual into its editor, without the parts that need scripts.

const vscode = acquireVsCodeApi();
const NEEDS_SCRIPTS = "script, meta, base, form, object, embed, #side-nav, #main-nav, #page-nav, #MSearchBox";
const NOT_A_PICTURE = "script, style, foreignObject, animate, set";
const FITTED = "max-width: 100%; height: auto; cursor: zoom-in";

/** Clicks on local links come to us. `folder` is where the links start from, relative to the page. */
function claimLinks(within: ParentNode, folder = ""): void {
  for (const link of within.querySelectorAll<HTMLElement>("a, area")) {
    const href = link.getAttribute("href") ?? link.getAttribute("xlink:href");
    if (href !== null && !/^https?:/.test(href)) {
      link.dataset.href = folder + href;
      link.setAttribute("href", "#");
    }
  }
}

/** A graph joins the page itself, since the links of an image cannot be clicked. */
async function graphAt(source: string): Promise<Element> {
  const text = await (await fetch(source)).text();
  const graph = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  if (graph.querySelector("#viewport") && !source.endsWith("_org.svg")) {
    return graphAt(source.replace(/\.svg$/, "_org.svg")); // the plain twin of one that zooms by script
  }
  graph.querySelectorAll(NOT_A_PICTURE).forEach((element) => element.remove());
  claimLinks(graph, source.slice(0, source.lastIndexOf("/") + 1));
  // It fits the page, and a click beside its nodes gives it its full size.
  graph.setAttribute("style", FITTED);
  graph.addEventListener("click", ({ target }) => {
    graph.setAttribute("style", graph.getAttribute("style") === FITTED ? "cursor: zoom-out" : FITTED);
    (target as Element).scrollIntoView({ block: "nearest", inline: "center" });
  });
  return graph;
}

async function showDoxygen(page: Document): Promise<void> {
  for (const frame of page.querySelectorAll("iframe, object[data$='.svg']")) {
    const source = frame.getAttribute("src") ?? frame.getAttribute("data") ?? "";
    frame.replaceWith(await graphAt(source).catch(() => "The docs lack this graph."));
  }
  // The editor's own styles would put light text on the page's white.
  document.getElementById("_defaultStyles")?.remove();
  document.head.append(...page.head.querySelectorAll("link[rel=stylesheet], style"));
}

function showManual(page: Document): void {
  // The manual's other pages are not installed.
  page.querySelectorAll("[data-href]:not([data-href^='#'])").forEach((a) => a.replaceWith(...a.childNodes));
  document.body.style.cssText = "max-width: 50em; line-height: 1.6; padding-bottom: 100vh";
}

async function show(data: { html: string; isManual: boolean; fragment: string }): Promise<void> {
  const page = new DOMParser().parseFromString(data.html, "text/html");
  claimLinks(page);
  await (data.isManual ? showManual(page) : showDoxygen(page));
  page.querySelectorAll(NEEDS_SCRIPTS).forEach((element) => element.remove());
  document.body.replaceChildren(...page.body.childNodes);
  document.body.style.overflow = "auto";
  document.getElementById(data.fragment)?.scrollIntoView();
}

window.addEventListener("message", ({ data }: MessageEvent<Parameters<typeof show>[0]>) => void show(data));

document.addEventListener(
  "click",
  (event) => {
    const href = (event.target as Element).closest<HTMLElement>("[data-href]")?.dataset.href;
    if (href === undefined) {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
    if (href.startsWith("#")) {
      document.getElementById(href.slice(1))?.scrollIntoView();
    } else {
      vscode.postMessage({ href });
    }
  },
  true,
);

vscode.postMessage({});

export {};
