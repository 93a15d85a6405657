// Shows places while a list is open, and leaves no trace of that.

import * as vscode from "vscode";
import { open, Target, uriOf } from "./opening";

export class Previews {
  private readonly selection = vscode.window.activeTextEditor?.selection;
  private readonly viewColumn = vscode.window.tabGroups.activeTabGroup.viewColumn;
  // Tabs are live objects, so what matters of them is copied.
  private readonly before = this.tabs().map((tab) => ({ ...tab, uri: uriOf(tab) }));
  private turn = Promise.resolve();

  /** One at a time, or a slow one could land after the final jump. */
  show(target: Target, isWanted: () => boolean): void {
    const options = { viewColumn: this.viewColumn, preview: true, preserveFocus: true };
    this.turn = this.turn.then(() => (isWanted() ? open(target, options) : undefined)).catch(() => undefined);
  }

  /** Goes to the place that was chosen, or else puts the tabs back as they were. */
  async end(chosen?: Target): Promise<void> {
    await this.turn;
    await (chosen ? open(chosen) : this.restore());
    const known = new Set(this.before.map(({ uri }) => String(uri)));
    const isLeftOver = (tab: vscode.Tab) => !known.has(String(uriOf(tab))) && !(chosen && tab.isActive);
    await vscode.window.tabGroups.close(this.tabs().filter((tab) => !tab.isDirty && isLeftOver(tab)));
  }

  /** VS Code replaces a group's object from time to time, so it is looked up anew. */
  private tabs(): readonly vscode.Tab[] {
    return vscode.window.tabGroups.all.find((group) => group.viewColumn === this.viewColumn)?.tabs ?? [];
  }

  private async restore(): Promise<void> {
    // A tab that was itself a preview has been replaced. The active one is opened last.
    const tabs = this.before.filter((tab) => tab.uri && (tab.isPreview || tab.isActive));
    for (const { uri, isPreview, isActive } of tabs.sort((a, b) => Number(a.isActive) - Number(b.isActive))) {
      const selection = isActive ? this.selection : undefined;
      const options = { viewColumn: this.viewColumn, preview: isPreview, selection };
      await vscode.commands.executeCommand("vscode.open", uri, options);
    }
  }
}
