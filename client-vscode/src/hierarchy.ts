// The Include Hierarchy view. Each level is asked for when it is unfolded.

import * as vscode from "vscode";
import { hasSource, open, subject } from "./opening";
import { Row } from "./protocol";
import { afterRename } from "./renames";
import { Server } from "./server";
import { isSource } from "./sources";
import { nameOf } from "./text";
import { usesOf } from "./uses";

interface Entry extends Row {
  key: string;
  parent?: Entry;
  uses?: string;
}

export class Hierarchy implements vscode.TreeDataProvider<Entry>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<Entry[] | void>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("includemap.hierarchy", {
    treeDataProvider: this,
    showCollapseAll: true,
  });
  private readonly listeners: vscode.Disposable[];
  private root?: string;
  private direction: "includes" | "includers" = "includes";
  private pinned = false;
  private generation = 0; // of the whole tree; the rows of an earlier one are gone
  private visiting?: string; // opened from the tree, which must not move away under the click

  constructor(private readonly server: Server) {
    this.listeners = [
      this.changed.event((rows) => (this.generation += rows ? 0 : 1)),
      server.onGraphChanged(() => this.changed.fire()),
      vscode.window.onDidChangeActiveTextEditor(() => this.follow()),
      vscode.workspace.onDidOpenTextDocument(() => this.follow()), // a change of language too
      vscode.workspace.onDidRenameFiles((event) => this.root && this.moveTo(afterRename(this.root, event))),
    ];
    this.setDirection("includes");
    this.follow();
  }

  async show(argument: unknown): Promise<void> {
    this.moveTo(subject(argument));
    await vscode.commands.executeCommand("includemap.hierarchy.focus");
  }

  setDirection(direction: "includes" | "includers"): void {
    this.direction = direction;
    this.view.title = direction === "includes" ? "Includes" : "Included By";
    void vscode.commands.executeCommand("setContext", "includemap.showsIncluders", direction === "includers");
    this.changed.fire();
  }

  pin(pinned: boolean): void {
    this.pinned = pinned;
    this.visiting = undefined;
    void vscode.commands.executeCommand("setContext", "includemap.pinned", pinned);
    this.follow();
  }

  /** Opens the directive. Going up, that is in the row's own file, and the tree goes along. */
  async visit(entry: Entry): Promise<void> {
    const target = entry.site?.line || !entry.file ? entry.site : { file: entry.file };
    if (target) {
      const isPeek = this.direction === "includes" || this.pinned;
      this.visiting = isPeek ? String(vscode.Uri.parse(target.file.id)) : undefined;
      await open(target, { preview: true, preserveFocus: true });
      if (!isPeek && hasSource(target.file)) {
        this.moveTo(target.file.id);
      }
    }
  }

  async openFile(entry: Entry): Promise<void> {
    const file = entry.file ?? entry.header;
    this.visiting = undefined;
    await (file && open({ file }));
    this.follow();
  }

  private follow(): void {
    const document = vscode.window.activeTextEditor?.document;
    if (document && !this.pinned && String(document.uri) !== this.visiting && isSource(document)) {
      this.visiting = undefined;
      this.moveTo(String(document.uri));
    }
  }

  private moveTo(root: string): void {
    if (root !== this.root) {
      this.root = root;
      this.changed.fire();
    }
  }

  async getChildren(parent?: Entry): Promise<Entry[]> {
    // An empty view says that the server has stopped, or that no file is open.
    if (!this.root || !(await this.server.running().catch(() => false))) {
      return [];
    }
    if (parent?.file) {
      const rows = await this.server.ask("hierarchy", { file: parent.file.id, direction: this.direction });
      // A row stays unfolded while its key stays, so the key must not depend on the rows around it.
      const seen = new Map<string, number>();
      const entries = rows.map((row) => {
        seen.set(row.name, (seen.get(row.name) ?? 0) + 1);
        return { ...row, parent, key: `${parent.key}\n${seen.get(row.name)} ${row.name}` };
      });
      if (this.direction === "includers") {
        void this.addUses(entries);
      }
      return entries;
    }
    const file = await this.server.ask("file", { file: this.root });
    const cost = this.direction === "includes" ? "includes" : "is included by"; // a narrow title hides that
    const row = { file, name: file.path, site: null, cost, detail: "", onCycle: false };
    return [{ ...row, hasChildren: true, key: `${this.direction} ${file.id}` }];
  }

  private async addUses(entries: Entry[]): Promise<void> {
    const { generation } = this;
    const bySite = new Map(entries.flatMap((entry) => (entry.site ? [[entry.site, entry] as const] : [])));
    for await (const batch of usesOf(this.server, [...bySite.keys()])) {
      if (generation !== this.generation) {
        return;
      }
      const rows = batch.flatMap(([site, uses]) => {
        const entry = bySite.get(site);
        return entry && uses ? [Object.assign(entry, { uses })] : [];
      });
      if (rows.length) {
        this.changed.fire(rows);
      }
    }
  }

  getTreeItem(entry: Entry): vscode.TreeItem {
    const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
    const { file, site, onCycle } = entry;
    let repeated = false;
    for (let above = entry.parent; above; above = above.parent) {
      repeated ||= above.file?.id === file?.id;
    }
    const state = !entry.parent ? Expanded : entry.hasChildren && !repeated ? Collapsed : None;
    const item = new vscode.TreeItem(file ? nameOf(entry.name) : entry.name, state);
    const condition = site?.condition && `if ${site.condition}`;
    item.id = entry.key;
    item.description = [onCycle && "cycle", entry.cost, entry.uses, condition].filter(Boolean).join(" · ");
    item.tooltip = [entry.name, file?.brief, entry.detail, entry.uses, condition].filter(Boolean).join("\n");
    const isIncluded = entry.parent && this.direction === "includes";
    item.contextValue = isIncluded && (file ?? entry.header) ? "included" : undefined;
    item.iconPath = icon(entry);
    item.command = { command: "includemap.hierarchy.visit", title: "Open", arguments: [entry] };
    return item;
  }

  dispose(): void {
    vscode.Disposable.from(this.view, ...this.listeners).dispose();
  }
}

function icon({ file, site, onCycle }: Row): vscode.ThemeIcon {
  if (onCycle) {
    return new vscode.ThemeIcon("sync", new vscode.ThemeColor("list.warningForeground"));
  }
  if (!file) {
    return new vscode.ThemeIcon("library", new vscode.ThemeColor("disabledForeground"));
  }
  if (site?.condition) {
    return new vscode.ThemeIcon("git-branch", new vscode.ThemeColor("charts.blue"));
  }
  return new vscode.ThemeIcon(hasSource(file) ? (file.unit ? "file-code" : "file") : "book");
}
