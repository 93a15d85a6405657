import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

export function extensionFile(...path: string[]): vscode.Uri {
  return vscode.Uri.joinPath(vscode.Uri.file(__dirname), "..", ...path);
}

/** The tags that let one script of ours run, and nothing else. `allowed` are further CSP directives. */
export function lockedDown(webview: vscode.Webview, script: string, allowed: string): string {
  const nonce = randomUUID();
  const policy = `default-src 'none'; form-action 'none'; script-src 'nonce-${nonce}'; ${allowed}`;
  const source = webview.asWebviewUri(extensionFile("dist", script)).toString();
  return `<meta http-equiv="Content-Security-Policy" content="${policy}">
    <script defer nonce="${nonce}" src="${source}"></script>`;
}
