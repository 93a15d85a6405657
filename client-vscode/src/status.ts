// The two status bar items: the state of the server, and the build that costs are for.

import * as vscode from "vscode";
import { Build, Status } from "./protocol";
import { count, folderOf, nameOf, withoutIcons } from "./text";

export class StatusItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  private readonly build = vscode.window.createStatusBarItem("build", vscode.StatusBarAlignment.Left);

  constructor() {
    this.item.name = "includemap";
    this.build.name = "includemap: Build";
    this.build.command = "includemap.chooseBuild";
    this.item.show();
  }

  starting(): void {
    this.build.hide();
    this.set("$(sync~spin) includemap: starting", [], "includemap.showLog");
  }

  stopped(cause: string): void {
    this.build.hide();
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
    this.showBuild(status.build);
  }

  private showBuild({ databases, compilers, problems }: Build): void {
    const [first] = databases;
    const name = first && (folderOf(first.path).split("/").slice(-2).join("/") || nameOf(first.path));
    const build = databases.length > 1 ? count(databases.length, "database") : (name ?? "inferred build");
    const compiler = compilers.length > 1 ? count(compilers.length, "compiler") : compilers[0];
    const { isTrusted } = vscode.workspace;
    const words = [build, isTrusted && !problems.length ? compiler : (compiler ?? "no compiler")];
    this.build.text = `$(${problems.length ? "info" : "tools"}) ${withoutIcons(words.filter(Boolean).join(" · "))}`;
    this.build.tooltip = [
      first ? "Costs are those of this build:" : "No compilation database was found, so costs are estimates.",
      ...databases.map((one) => `${one.path} (${count(one.units, "unit")})`),
      ...compilers,
      ...(isTrusted ? problems : ["No compiler is run until you trust this workspace."]),
      first || !isTrusted ? "Click to choose a build." : "Click to create or choose one.",
    ].join("\n");
    this.build.show();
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
    this.build.dispose();
  }
}
