// An editor for Doxygen pages and for the manual, which works in a remote workspace too. Their scripts never run.

import * as vscode from "vscode";
import { nameOf } from "./text";
import { extensionFile, scriptTags } from "./webviews";

/** The path of such a URI only names the tab. Its query is the URI of the page, with the fragment. */
export const PAGE_SCHEME = "includemap-page";
const EDITOR = "includemap.page";

export function pageView(name: string, page: vscode.Uri): vscode.Uri {
  return vscode.Uri.from({ scheme: PAGE_SCHEME, path: `/${name.replace(/^\/+/, "")}`, query: String(page) });
}

export function pageOf(view: vscode.Uri): vscode.Uri {
  return vscode.Uri.parse(view.query);
}

export async function showPage(view: vscode.Uri, options: vscode.TextDocumentShowOptions): Promise<void> {
  await vscode.commands.executeCommand("vscode.openWith", view, EDITOR, { preview: true, ...options });
}

export function registerPages(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.window.registerCustomEditorProvider(
      EDITOR,
      {
        openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
        resolveCustomEditor: ({ uri }, panel) => fill(panel, pageOf(uri)),
      },
      { webviewOptions: { enableFindWidget: true }, supportsMultipleEditorsPerDocument: true },
    ),
    // Lists of references can preview only text.
    vscode.workspace.registerTextDocumentContentProvider(PAGE_SCHEME, {
      provideTextDocumentContent: () => "// Known only from the docs. Open it to see its Doxygen page.\n",
    }),
  );
}

async function read(page: vscode.Uri): Promise<string> {
  return new TextDecoder().decode(await vscode.workspace.fs.readFile(page.with({ fragment: "" })));
}

async function fill(panel: vscode.WebviewPanel, page: vscode.Uri): Promise<void> {
  const nested = /\/d[0-9a-f]\/d[0-9a-f]{2}\/[^/]+$/.test(page.path); // CREATE_SUBDIRS
  const root = vscode.Uri.joinPath(page.with({ fragment: "" }), nested ? "../../.." : "..");
  const isManual = page.path.endsWith(".md");
  const text = await read(page);
  const html = isManual ? await vscode.commands.executeCommand<string>("markdown.api.render", text) : text;
  const { webview } = panel;
  webview.options = { enableScripts: true, localResourceRoots: [root, extensionFile("dist")] };
  webview.onDidReceiveMessage(({ href }: { href?: string }) => {
    if (href === undefined) {
      void webview.postMessage({ html, isManual, fragment: page.fragment });
    } else {
      follow(href, page, root, panel.viewColumn).catch(() =>
        vscode.window.showWarningMessage("The docs lack that page."),
      );
    }
  });
  const own = webview.cspSource;
  const allowed = `style-src ${own} 'unsafe-inline'; img-src ${own} data:; connect-src ${own}`;
  const base = webview.asWebviewUri(page).toString();
  webview.html = `<!DOCTYPE html><html><head>${scriptTags(webview, "page.js", allowed)}<base href="${base}"></head><body></body></html>`;
}

async function follow(href: string, from: vscode.Uri, root: vscode.Uri, viewColumn?: vscode.ViewColumn) {
  const [path = "", fragment = ""] = href.split("#");
  const page = vscode.Uri.joinPath(from, "..", decodeURIComponent(path)).with({ fragment });
  if (!page.path.startsWith(`${root.path}/`)) {
    throw new Error("outside the docs");
  }
  // A title is "Project: path File Reference", or the like.
  const title = /<title>(?:[^<]*: )?([^<]+?)(?: File Reference)?</.exec(await read(page))?.[1];
  await showPage(pageView(nameOf(title ?? page.path), page), { viewColumn });
}
