import * as vscode from "vscode";
import { showPage } from "./doxygenPage";
import { File, Site } from "./protocol";
import { withoutLinks } from "./text";

export type Target = Pick<Site, "file"> & Partial<Site>;

export function hasSource(file: File): boolean {
  return !file.id.startsWith("doc:");
}

export function say(message: string): void {
  void vscode.window.showInformationMessage(withoutLinks(message));
}

/** The file that a command was given, or else the one in the active editor. */
export function subject(argument: unknown): string {
  const uri = argument instanceof vscode.Uri ? argument : vscode.window.activeTextEditor?.document.uri;
  if (typeof argument !== "string" && uri?.scheme !== "file") {
    throw new Error("open a saved C or C++ file first.");
  }
  return typeof argument === "string" ? argument : String(uri);
}

/** Opens the source at the include, or the Doxygen page of a file that has no source here. */
export async function open(target: Target, options: vscode.TextDocumentShowOptions = {}): Promise<void> {
  const { file, line, start = 0, end = 0 } = target;
  if (hasSource(file)) {
    const selection = line ? new vscode.Range(line - 1, start, line - 1, end) : undefined;
    await vscode.window.showTextDocument(vscode.Uri.parse(file.id), { ...options, selection });
  } else if (file.page) {
    await showPage(vscode.Uri.parse(file.page), options.viewColumn);
  } else {
    say(`${file.path} is known only from the docs, which have no page for it.`);
  }
}
