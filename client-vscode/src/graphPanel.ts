// The panel of the graph view. The drawing is done in webview/graph.ts.

import * as vscode from "vscode";
import { open, subject } from "./opening";
import { FromGraphPage, GraphQuery, ToGraphPage } from "./protocol";
import { afterRename } from "./renames";
import { Server } from "./server";
import { nameOf } from "./text";
import { createPanel } from "./webviews";

const BODY = `
  <header>
    <select id="direction" aria-label="Direction">
      <option value="both">Both directions</option>
      <option value="includes">Includes</option>
      <option value="includers">Includers</option>
    </select>
    <label>Depth <input id="depth" type="number" min="1" max="9"></label>
    <input id="search" type="search" placeholder="Find a file" aria-label="Find a file">
    <button id="fit">Fit</button>
    <button id="export">Export SVG</button>
  </header>
  <svg id="canvas" role="group" aria-label="Include graph"><g id="scene"></g></svg>
  <footer>
    <span>Arrows point at the included file</span>
    <span class="key conditional">conditional</span>
    <span class="key cycle">cycle</span>
    <span>Click to open or unfold · Shift+click to centre</span>
  </footer>`;

export class GraphPanel implements vscode.Disposable {
  private panel?: vscode.WebviewPanel;
  private query: GraphQuery = { file: "", direction: "both", depth: 1, opened: [] };
  private readonly listener: vscode.Disposable;

  constructor(private readonly server: Server) {
    const redraw = () => void this.draw().catch(() => undefined);
    this.listener = vscode.Disposable.from(
      server.onGraphChanged(redraw),
      vscode.workspace.onDidRenameFiles((event) => {
        if (this.panel) {
          this.query = { ...this.query, file: afterRename(this.query.file, event) };
          redraw();
        }
      }),
    );
  }

  async show(argument: unknown): Promise<void> {
    const file = await this.server.ask("file", { file: subject(argument) });
    this.query = { ...this.query, file: file.id, opened: [] };
    this.panel ??= this.create();
    this.panel.reveal();
    await this.draw();
  }

  private create(): vscode.WebviewPanel {
    const panel = createPanel({
      name: "graph",
      title: "Includes",
      column: vscode.ViewColumn.Beside,
      styles: ["graph.css"],
      body: BODY,
      receive: (message: FromGraphPage) => this.receive(message),
    });
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }

  private async receive(message: FromGraphPage): Promise<void> {
    if (message.kind === "open") {
      const { One, Two } = vscode.ViewColumn;
      await open(message.site, { viewColumn: this.panel?.viewColumn === One ? Two : One, preview: true });
    } else if (message.kind === "export") {
      const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
      const defaultUri = folder && vscode.Uri.joinPath(folder, "includes.svg");
      const file = await vscode.window.showSaveDialog({ defaultUri, filters: { SVG: ["svg"] } });
      if (file) {
        await vscode.workspace.fs.writeFile(file, Buffer.from(message.svg));
      }
    } else {
      this.query = message.kind === "query" ? message.query : this.query;
      await this.draw();
    }
  }

  private async draw(): Promise<void> {
    const query = this.query;
    const graph = this.panel?.visible && (await this.server.ask("graph", query));
    if (graph && this.panel && query === this.query) {
      this.panel.title = `Include Graph: ${nameOf(graph.nodes[0]?.label ?? "")}`;
      await this.panel.webview.postMessage({ query, graph } satisfies ToGraphPage);
    }
  }

  dispose(): void {
    this.listener.dispose();
    this.panel?.dispose();
  }
}
