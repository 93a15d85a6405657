// Why the server did not start, with a button that may fix it.

import * as vscode from "vscode";
import { withoutLinks } from "./text";

/** `install` is the label of a button that installs the private environment. */
type Remedy = { setting: string } | { install: string; isOffer?: true };

export class StartError extends Error {
  /** Without a remedy it was the user's own choice, and only the status bar shows it. */
  constructor(
    message: string,
    readonly remedy?: Remedy,
  ) {
    super(remedy && "setting" in remedy ? `${message} Check the setting ${remedy.setting}.` : message);
  }
}

export async function showStartError({ message, remedy }: StartError, install: () => unknown): Promise<void> {
  if (!remedy) {
    return;
  }
  const text = withoutLinks(`includemap: ${message}`);
  const button = "setting" in remedy ? "Open Setting" : remedy.install;
  const answer = await ("isOffer" in remedy
    ? vscode.window.showInformationMessage(text, button)
    : vscode.window.showErrorMessage(text, button, "Show Log"));
  if (answer === "Show Log") {
    await vscode.commands.executeCommand("includemap.showLog");
  } else if (answer && "setting" in remedy) {
    await vscode.commands.executeCommand("workbench.action.openSettings", remedy.setting);
  } else if (answer) {
    await install();
  }
}
