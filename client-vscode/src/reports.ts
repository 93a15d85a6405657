// The commands about the workspace as a whole.

import * as vscode from "vscode";
import { say } from "./opening";
import { withServerProgress } from "./progress";
import { Server } from "./server";
import { count, withoutIcons } from "./text";

const REPORT = vscode.Uri.parse("includemap:/includemap doctor");

export class Doctor implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;

  constructor(private readonly server: Server) {}

  async provideTextDocumentContent(): Promise<string> {
    return (await this.server.ask("doctor", {})).text;
  }

  async show(): Promise<void> {
    this.changed.fire(REPORT);
    await vscode.window.showTextDocument(REPORT);
  }
}

export async function chooseDocSet(server: Server): Promise<void> {
  const releases = (await server.ask("status", {})).docSets.filter((one) => one.why);
  if (!releases.length) {
    return say("There is nothing to choose: the workspace has no two releases of the same docs.");
  }
  const items = releases.map(({ uri, path, used, why, release, files }) => ({
    uri,
    label: withoutIcons(path),
    description: withoutIcons(
      [release, count(files, "file"), used && `in use (${why})`].filter(Boolean).join(" · "),
    ),
  }));
  const automatic = { uri: "", label: "Automatic", description: "the one that agrees best with the sources" };
  const chosen = await vscode.window.showQuickPick([...items, automatic], {
    title: "Which release of the docs?",
  });
  if (chosen) {
    await server.choose("docSet", chosen.uri);
  }
}

export async function checkWorkspace(server: Server): Promise<void> {
  const answer = await withServerProgress(server, "Checking includes", (_, cancel) =>
    server.ask("checkWorkspace", {}, cancel),
  );
  if (answer) {
    say(`includemap found ${count(answer.findings, "problem")}.`);
    await vscode.commands.executeCommand("workbench.actions.view.problems");
  }
}
