// Shows places while a list is open, and closes only the tabs that it opened for that.

import * as vscode from "vscode";
import { open, Target, uriOf } from "./opening";

export class Previews {
  private readonly selection = vscode.window.activeTextEditor?.selection;
  private readonly viewColumn = vscode.window.tabGroups.activeTabGroup.viewColumn;
  private readonly start = uriOf(vscode.window.tabGroups.activeTabGroup.activeTab);
  private readonly opened = new Set<string>();
  private turn = Promise.resolve();

  /** One at a time, or a slow one could land after the final jump. */
  show(target: Target, isWanted: () => boolean): void {
    this.turn = this.turn.then(() => (isWanted() ? this.reveal(target) : undefined)).catch(() => undefined);
  }

  /** Goes to the place that was chosen, or else back to where the user was. */
  async end(chosen?: Target): Promise<void> {
    await this.turn;
    const start = this.tabOf(String(this.start));
    if (chosen) {
      await open(chosen);
    } else if (this.start && start) {
      const options = { viewColumn: this.viewColumn, preview: start.isPreview, selection: this.selection };
      await vscode.commands.executeCommand("vscode.open", this.start, options);
    }
    await this.closeAllBut(chosen && String(vscode.Uri.parse(chosen.file.id)));
  }

  private async reveal(target: Target): Promise<void> {
    const uri = String(vscode.Uri.parse(target.file.id));
    const existing = this.tabOf(uri);
    // A group has one preview tab, and a new one replaces it. So ours is a preview only if the user has none.
    const preview = existing?.isPreview ?? this.tabs().every((tab) => !tab.isPreview || this.isOurs(tab));
    if (!existing) {
      this.opened.add(uri);
    }
    await open(target, { viewColumn: this.viewColumn, preview, preserveFocus: true });
    await this.closeAllBut(uri);
  }

  private async closeAllBut(uri?: string): Promise<void> {
    const spare = this.tabs().filter((tab) => this.isOurs(tab) && !tab.isDirty && String(uriOf(tab)) !== uri);
    await vscode.window.tabGroups.close(spare, true);
  }

  private isOurs(tab: vscode.Tab): boolean {
    return this.opened.has(String(uriOf(tab)));
  }

  private tabOf(uri: string): vscode.Tab | undefined {
    return this.tabs().find((tab) => String(uriOf(tab)) === uri);
  }

  /** VS Code replaces a group's object from time to time, so it is looked up anew. */
  private tabs(): readonly vscode.Tab[] {
    return vscode.window.tabGroups.all.find((group) => group.viewColumn === this.viewColumn)?.tabs ?? [];
  }
}
