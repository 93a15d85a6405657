// What the graph, the architecture view and the Doxygen pages share.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { causeOf, withoutLinks } from "./text";

export function extensionFile(...path: string[]): vscode.Uri {
  return vscode.Uri.joinPath(vscode.Uri.file(__dirname), "..", ...path);
}

/** The tags that let one script of ours run, and nothing else. `allowed` are further CSP directives. */
export function scriptTags(webview: vscode.Webview, script: string, allowed: string): string {
  const nonce = randomUUID();
  const policy = `default-src 'none'; form-action 'none'; script-src 'nonce-${nonce}'; ${allowed}`;
  const source = webview.asWebviewUri(extensionFile("dist", script)).toString();
  return `<meta http-equiv="Content-Security-Policy" content="${policy}">
    <script defer nonce="${nonce}" src="${source}"></script>`;
}

interface PanelSpec<Message> {
  name: string; // of the view type, and of its script in dist
  title: string;
  column: vscode.ViewColumn;
  styles: string[]; // in media, and bundled into dist
  body: string;
  receive: (message: Message) => Promise<void>;
}

export function createPanel<Message>(spec: PanelSpec<Message>): vscode.WebviewPanel {
  const panel = vscode.window.createWebviewPanel(`includemap.${spec.name}`, spec.title, spec.column, {
    enableScripts: true,
    localResourceRoots: [extensionFile("dist")],
  });
  const { webview } = panel;
  const styles = spec.styles.map(
    (name) => `<link rel="stylesheet" href="${String(webview.asWebviewUri(extensionFile("dist", name)))}">`,
  );
  webview.html = `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
    ${scriptTags(webview, `${spec.name}.js`, `style-src ${webview.cspSource}`)}
    ${styles.join("")}</head><body>${spec.body}</body></html>`;
  webview.onDidReceiveMessage((message: Message) =>
    spec.receive(message).catch((error) => vscode.window.showErrorMessage(withoutLinks(causeOf(error)))),
  );
  return panel;
}
