// Which file a command is about, and how a file or its Doxygen page is opened.

import * as vscode from "vscode";
import { PAGE_SCHEME, pageOf, pageView, showPage } from "./pages";
import { File, Site } from "./protocol";
import { withoutLinks } from "./text";

export type Target = Pick<Site, "file"> & Partial<Site>;

export function hasSource(file: File): boolean {
  return !file.id.startsWith("doc:");
}

export function say(message: string): void {
  void vscode.window.showInformationMessage(withoutLinks(message));
}

export function uriOf(tab?: vscode.Tab): vscode.Uri | undefined {
  const input = tab?.input;
  return input instanceof vscode.TabInputText || input instanceof vscode.TabInputCustom
    ? input.uri
    : undefined;
}

/** The file that a command was given, or else the one in the active editor. A page stands for its file. */
export function subject(argument: unknown): string {
  if (typeof argument === "string") {
    return argument;
  }
  const tab = uriOf(vscode.window.tabGroups.activeTabGroup.activeTab);
  const active = tab?.scheme === PAGE_SCHEME ? tab : vscode.window.activeTextEditor?.document.uri;
  const uri = argument instanceof vscode.Uri ? argument : active;
  if (uri?.scheme === PAGE_SCHEME) {
    return String(pageOf(uri).with({ fragment: "" }));
  }
  if (uri?.scheme !== "file") {
    throw new Error("open a saved C or C++ file first.");
  }
  return String(uri);
}

/** The subject, with the cursor's line unless a link or a lens has named the file. */
export function subjectAtCursor(argument: unknown): { file: string; line?: number } {
  const [file, editor] = [subject(argument), vscode.window.activeTextEditor];
  const isUnderCursor = editor && typeof argument !== "string" && String(editor.document.uri) === file;
  return isUnderCursor ? { file, line: editor.selection.active.line + 1 } : { file };
}

export function openPage(file: File, page: string, options: vscode.TextDocumentShowOptions): Promise<void> {
  return showPage(pageView(file.path, vscode.Uri.parse(page)), options);
}

/** Opens the source at the include, or the Doxygen page of a file that has no source here. */
export async function open(target: Target, options: vscode.TextDocumentShowOptions = {}): Promise<void> {
  const { file, line, start = 0, end = 0 } = target;
  if (hasSource(file)) {
    const selection = line ? new vscode.Range(line - 1, start, line - 1, end) : undefined;
    // Not showTextDocument, which holds a file open, with its warnings, for minutes after its tab has closed.
    await vscode.commands.executeCommand("vscode.open", vscode.Uri.parse(file.id), { ...options, selection });
  } else if (file.page) {
    await openPage(file, file.page, options);
  } else {
    say(`${file.path} is known only from the docs, which have no page for it.`);
  }
}
