// Puts a Doxygen page into the panel, without the parts that need its scripts.

const vscode = acquireVsCodeApi();
const NEEDS_SCRIPTS = "script, meta, base, form, object, embed, #side-nav, #main-nav, #page-nav, #MSearchBox";

window.addEventListener("message", ({ data }: MessageEvent<{ html: string; fragment: string }>) => {
  const page = new DOMParser().parseFromString(data.html, "text/html");
  page.querySelectorAll(NEEDS_SCRIPTS).forEach((element) => element.remove());
  for (const frame of page.querySelectorAll("iframe")) {
    const image = page.createElement("img");
    image.setAttribute("src", frame.getAttribute("src") ?? "");
    image.style.maxWidth = "100%";
    frame.replaceWith(image);
  }
  for (const link of page.querySelectorAll<HTMLElement>("a[href], area[href]")) {
    const href = link.getAttribute("href") ?? "";
    if (!/^https?:/.test(href)) {
      link.dataset.href = href;
      link.setAttribute("href", "#");
    }
  }
  // The editor's own styles would put light text on the page's white.
  document.getElementById("_defaultStyles")?.remove();
  document.head.append(...page.head.querySelectorAll("link[rel=stylesheet], style"));
  document.body.replaceChildren(...page.body.childNodes);
  document.body.style.overflow = "auto";
  document.getElementById(data.fragment)?.scrollIntoView();
});

document.addEventListener(
  "click",
  (event) => {
    const href = (event.target as Element).closest<HTMLElement>("[data-href]")?.dataset.href;
    if (href !== undefined) {
      event.preventDefault();
      event.stopPropagation();
      vscode.postMessage({ href });
    }
  },
  true,
);

vscode.postMessage({});

export {};
