// Speed Up Build, and the panel in which it ends. The drawing is done in webview/speedup.ts.

import * as vscode from "vscode";
import { withServerProgress } from "./progress";
import { FromSpeedupPage, ToSpeedupPage } from "./protocol";
import { Server } from "./server";
import { nameOf } from "./text";
import { createPanel } from "./webviews";

export class SpeedupPanel implements vscode.Disposable {
  private panel?: vscode.WebviewPanel;
  private shown?: ToSpeedupPage;

  constructor(private readonly server: Server) {}

  /** A run takes several builds, so a patch that is still waiting is offered first. */
  async run(): Promise<void> {
    if (this.shown?.speedup.patch && !this.shown.isApplied) {
      const [show, again] = ["Show It", "Measure Again"];
      const answer = await vscode.window.showInformationMessage("A proven patch is waiting.", show, again);
      if (answer !== again) {
        return answer ? this.show() : undefined;
      }
    }
    const speedup = await withServerProgress(this.server, "Speed Up Build", (workDoneToken, cancel) => {
      // Unlike a cancelled request, a stopped one still gives what it has proven.
      cancel.onCancellationRequested(() => void this.server.ask("stopSpeedup", {}));
      return this.server.ask("speedup", { workDoneToken });
    });
    if (speedup) {
      this.shown = { speedup, isApplied: false };
      await this.show();
    }
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private async show(): Promise<void> {
    if (!this.panel) {
      this.panel = createPanel({
        name: "speedup",
        title: "Speed Up Build",
        column: vscode.ViewColumn.Active,
        styles: ["speedup.css"],
        body: "",
        receive: (message: FromSpeedupPage) => this.receive(message),
      });
      this.panel.onDidDispose(() => (this.panel = undefined));
    }
    this.panel.reveal();
    await this.panel.webview.postMessage(this.shown);
  }

  private async receive({ kind }: FromSpeedupPage): Promise<void> {
    if (kind === "discard") {
      this.shown = undefined;
      return this.dispose();
    }
    if (kind === "apply" && this.shown && !this.shown.isApplied) {
      // The server writes the files, and it is not told of edits in build files.
      const files = this.shown.speedup.files.map((file) => String(vscode.Uri.parse(file)));
      const unsaved = vscode.workspace.textDocuments.find(
        (one) => one.isDirty && files.includes(String(one.uri)),
      );
      if (unsaved) {
        throw new Error(
          `Nothing was applied: ${nameOf(unsaved.uri.path)} has unsaved changes. Revert it first.`,
        );
      }
      await this.server.ask("applySpeedup", {});
      this.shown.isApplied = true;
    }
    await this.panel?.webview.postMessage(this.shown);
  }
}
