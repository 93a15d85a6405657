// Shows Doxygen pages in a panel, which works in a remote workspace too. Their scripts never run.

import * as vscode from "vscode";
import { nameOf } from "./text";
import { extensionFile, lockedDown } from "./webviews";

let panel: vscode.WebviewPanel | undefined;
let current: { page: vscode.Uri; root: vscode.Uri; html: string } | undefined;

export async function showPage(page: vscode.Uri, column = vscode.ViewColumn.Active): Promise<void> {
  const nested = /\/d[0-9a-f]\/d[0-9a-f]{2}\/[^/]+$/.test(page.path); // CREATE_SUBDIRS
  const root = vscode.Uri.joinPath(page, nested ? "../../.." : "..");
  const html = new TextDecoder().decode(await vscode.workspace.fs.readFile(page.with({ fragment: "" })));
  current = { page, root, html };
  panel ??= createPanel(column);
  const { webview } = panel;
  webview.options = { enableScripts: true, localResourceRoots: [root, extensionFile("dist")] };
  const allowed = `style-src ${webview.cspSource} 'unsafe-inline'; img-src ${webview.cspSource} data:`;
  const base = webview.asWebviewUri(page).toString();
  panel.title = /<title>(?:[^<]*: )?([^<]+)/.exec(html)?.[1]?.split("/").pop() ?? nameOf(page.path);
  webview.html = `<!DOCTYPE html><html><head>${lockedDown(webview, "page.js", allowed)}<base href="${base}"></head><body></body></html>`;
  panel.reveal();
}

function createPanel(column: vscode.ViewColumn): vscode.WebviewPanel {
  const created = vscode.window.createWebviewPanel("includemap.page", "Doxygen", column, {
    enableFindWidget: true,
  });
  created.onDidDispose(() => (panel = undefined));
  created.webview.onDidReceiveMessage(({ href }: { href?: string }) => {
    if (href === undefined) {
      void created.webview.postMessage({ html: current?.html, fragment: current?.page.fragment });
    } else if (current) {
      const [path = "", fragment = ""] = href.split("#");
      const page = path ? vscode.Uri.joinPath(current.page, "..", decodeURIComponent(path)) : current.page;
      if (page.path.startsWith(`${current.root.path}/`)) {
        showPage(page.with({ fragment })).catch(() =>
          vscode.window.showWarningMessage("The docs lack that page."),
        );
      }
    }
  });
  return created;
}
