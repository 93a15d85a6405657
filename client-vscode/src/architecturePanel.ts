// The panel of Show Architecture. The drawing is done in server/includemap/web/architecture.js.

import * as vscode from "vscode";
import { say } from "./opening";
import { Choice, choiceFor, heading, pickPlace } from "./picker";
import { ArchitectureQuery, Dependency, FromArchitecturePage, ToArchitecturePage } from "./protocol";
import { Server } from "./server";
import { count } from "./text";
import { createPanel } from "./webviews";

export class ArchitecturePanel implements vscode.Disposable {
  private panel?: vscode.WebviewPanel;
  private query: ArchitectureQuery = { inside: [], tests: true };
  private readonly listener: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.listener = server.onGraphChanged(() => void this.draw().catch(() => undefined));
  }

  async show(): Promise<void> {
    await this.server.running();
    this.query = { ...this.query, inside: [] };
    this.panel ??= this.create();
    this.panel.reveal();
    await this.draw();
  }

  private create(): vscode.WebviewPanel {
    const panel = createPanel({
      name: "architecture",
      title: "Architecture",
      column: vscode.ViewColumn.Active,
      styles: ["architecture.css"],
      body: "",
      receive: (message: FromArchitecturePage) => this.receive(message),
    });
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }

  private async receive(message: FromArchitecturePage): Promise<void> {
    if (message.kind === "lines") {
      return this.listLines(message.dependencies);
    }
    if (message.kind === "query") {
      const { inside, files } = await this.server.ask("architecture", message.query);
      // A component with no folders inside has nothing more to draw.
      if (files.length && inside.length > this.query.inside.length) {
        const title = `${count(files.length, "file")} in ${inside.at(-1)}`;
        return void (await pickPlace(
          title,
          files.map((file) => choiceFor({ file })),
        ));
      }
      this.query = message.query;
    }
    await this.draw();
  }

  private async listLines(dependencies: Dependency[]): Promise<void> {
    const lines = await this.server.ask("includesBetween", {
      ...this.query,
      includers: dependencies.map((one) => one.from),
      included: dependencies.map((one) => one.to),
    });
    const [only, another] = dependencies;
    if (!only || !lines.length) {
      return say("Those includes are gone.");
    }
    const choices = dependencies.flatMap(({ from, to }): Choice[] => [
      ...(another ? [heading(`${from} → ${to}`)] : []),
      ...lines
        .filter(({ between }) => between[0] === from && between[1] === to)
        .map((line) => choiceFor(line, `${line.isGuess ? "probably " : ""}includes ${line.to}`)),
    ]);
    const total = count(lines.length, "include");
    await pickPlace(
      another ? `${total} to cut: a good set, not proven least` : `${total} from ${only.from} to ${only.to}`,
      choices,
    );
  }

  private async draw(): Promise<void> {
    const asked = this.query;
    const architecture = this.panel?.visible && (await this.server.ask("architecture", asked));
    if (architecture && this.panel && asked === this.query) {
      const query = { ...asked, inside: architecture.inside };
      await this.panel.webview.postMessage({ query, architecture } satisfies ToArchitecturePage);
    }
  }

  dispose(): void {
    this.listener.dispose();
    this.panel?.dispose();
  }
}
