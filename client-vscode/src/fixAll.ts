// The Fix All command: every safe fix of the active file, those of hints too.

import * as vscode from "vscode";
import { say, subject } from "./opening";
import { Server } from "./server";

const FIX_HINTS_TOO = "source.fixIncludes.includemap";

export async function fixAll(server: Server): Promise<void> {
  const uri = vscode.Uri.parse(subject(undefined));
  await server.running();
  const document = await vscode.workspace.openTextDocument(uri);
  const { version } = document;
  const [action] = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "Fixing includes" },
    () =>
      vscode.commands.executeCommand<vscode.CodeAction[]>(
        "vscode.executeCodeActionProvider",
        uri,
        new vscode.Range(0, 0, 0, 0),
        FIX_HINTS_TOO,
      ),
  );
  if (document.version !== version) {
    say("Nothing was fixed, because the file changed meanwhile. Run Fix All again.");
  } else if (action?.edit) {
    await vscode.workspace.applyEdit(action.edit);
  } else if (action?.command) {
    const parameters: unknown[] = action.command.arguments ?? [];
    await vscode.commands.executeCommand(action.command.command, ...parameters);
  } else {
    say("No include of this file has a safe fix.");
  }
}
