import * as vscode from "vscode";
import { Status } from "./protocol";
import { count, withoutIcons } from "./text";

export class StatusItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);

  constructor() {
    this.item.name = "includemap";
    this.item.show();
  }

  starting(): void {
    this.set("$(sync~spin) includemap: starting", [], "includemap.showLog");
  }

  stopped(cause: string): void {
    this.set("$(error) includemap: stopped", [cause, "Click to start it."], "includemap.restart", "error");
  }

  show(status: Status): void {
    if (status.state === "indexing") {
      return this.set("$(sync~spin) includemap: indexing", [], "includemap.showLog");
    }
    const used = status.docSets.filter((one) => one.used);
    const parts = [
      count(status.files, "file"),
      status.maps ? count(status.maps, "map") : "",
      ...used.filter((one) => one.why).map((one) => withoutIcons(`docs ${one.release || one.path}`)),
      status.errors.length ? count(status.errors.length, "error") : "",
    ];
    const lines = [
      ...status.errors,
      ...used.map((one) => `Docs: ${one.path}${one.why ? ` (${one.why})` : ""}`),
      status.skipped ? `${count(status.skipped, "file")} skipped` : "",
      "Click for the full report.",
    ];
    const alarm = status.errors.length ? "warning" : undefined;
    const text = `$(${alarm ?? "type-hierarchy"}) includemap: ${parts.filter(Boolean).join(", ")}`;
    this.set(text, lines, "includemap.doctor", alarm);
  }

  private set(text: string, lines: string[], command: string, alarm?: "warning" | "error"): void {
    void vscode.commands.executeCommand("setContext", "includemap.stopped", alarm === "error");
    this.item.text = text;
    this.item.tooltip = lines.filter(Boolean).join("\n");
    this.item.command = command;
    this.item.backgroundColor = alarm && new vscode.ThemeColor(`statusBarItem.${alarm}Background`);
  }

  dispose(): void {
    this.item.dispose();
  }
}
