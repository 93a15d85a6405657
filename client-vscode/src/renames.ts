// Renames. The server writes the files that VS Code would damage, so it is told how VS Code saves.

import * as vscode from "vscode";
import { LanguageClient, WorkspaceEdit, WorkspaceMiddleware } from "vscode-languageclient/node";
import { isSource, LANGUAGES } from "./sources";

const ON_SAVE_SETTINGS = [
  "files.autoGuessEncoding",
  "files.insertFinalNewline",
  "files.trimFinalNewlines",
  "files.trimTrailingWhitespace",
  "editor.formatOnSave",
];

/** Whether some setting makes VS Code change more of a file than an edit asks for. */
function altersOnSave(): boolean {
  const uris = [undefined, ...(vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri)];
  return uris
    .flatMap((uri) =>
      LANGUAGES.map((languageId) => vscode.workspace.getConfiguration("", { uri, languageId })),
    )
    .some(
      (settings) =>
        settings.get("files.encoding") !== "utf8" ||
        ON_SAVE_SETTINGS.some((name) => settings.get(name)) ||
        Object.keys(settings.get("editor.codeActionsOnSave") ?? {}).length > 0,
    );
}

function filesOf({ files }: vscode.FileRenameEvent): { oldUri: string; newUri: string }[] {
  return files.map(({ oldUri, newUri }) => ({ oldUri: String(oldUri), newUri: String(newUri) }));
}

export function renameMiddleware(client: () => LanguageClient): WorkspaceMiddleware {
  // Set while VS Code has been offered edits and has made none, as when the user chooses Skip Changes.
  let waiting: vscode.Disposable | undefined;
  const stopWaiting = () => {
    waiting?.dispose();
    waiting = undefined;
  };
  return {
    async willRenameFiles(event) {
      stopWaiting();
      const unsaved = vscode.workspace.textDocuments
        .filter((one) => one.isDirty && one.uri.scheme === "file" && !isSource(one))
        .map((one) => ({ uri: String(one.uri), text: one.getText() }));
      const params = { files: filesOf(event), unsaved, altersOnSave: altersOnSave() };
      const answer = await client().sendRequest<WorkspaceEdit | null>("includemap/willRename", params);
      const edit = await client().protocol2CodeConverter.asWorkspaceEdit(answer);
      waiting =
        edit &&
        vscode.workspace.onDidChangeTextDocument((one) => edit.has(one.document.uri) && stopWaiting());
      return edit;
    },
    async didRenameFiles(event, next) {
      if (waiting) {
        stopWaiting();
        await client().sendRequest("includemap/skipRename", { files: filesOf(event) });
      }
      await next(event);
    },
  };
}

/** Where a file is after a rename of it, or of a folder above it. */
export function afterRename(id: string, { files }: vscode.FileRenameEvent): string {
  const uri = String(vscode.Uri.parse(id)); // in VS Code's own spelling
  const move = files.find(({ oldUri }) => `${uri}/`.startsWith(`${String(oldUri)}/`));
  return move ? String(move.newUri) + uri.slice(String(move.oldUri).length) : id;
}
