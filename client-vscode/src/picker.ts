// A searchable list of places, each shown in the editor while it is highlighted.

import * as vscode from "vscode";
import { hasSource, open, Target, uriOf } from "./opening";
import { folderOf, nameOf, withoutIcons } from "./text";

export interface Choice extends vscode.QuickPickItem {
  target?: Target;
  onButton?: () => unknown; // for the one of `buttons`; it runs once the place is open
}

export interface Filter {
  icon: string;
  on: string; // the button's tooltips
  off: string;
  keeps: (choice: Choice) => boolean;
}

export function choiceFor(target: Target, detail = ""): Choice {
  const { file, line, condition } = target;
  const notes = [folderOf(file.path), condition && `if ${condition}`, hasSource(file) ? "" : "docs only"];
  return {
    target,
    label: withoutIcons(nameOf(file.path) + (line ? `:${line}` : "")),
    description: withoutIcons(notes.filter(Boolean).join(" · ")),
    detail: withoutIcons([detail, file.brief].filter(Boolean).join(" · ")) || undefined,
    iconPath: new vscode.ThemeIcon(hasSource(file) ? (file.unit ? "file-code" : "file") : "book"),
  };
}

export function heading(label: string): Choice {
  return { label: withoutIcons(label), kind: vscode.QuickPickItemKind.Separator };
}

/** A remark among the places. A row cuts a long line off, so what follows the first stop goes on a second. */
export function note(text: string): Choice {
  const [, lead = text, rest] = /^(.*?[.:]) (.*)$/.exec(text) ?? [];
  return { label: "$(info)", description: withoutIcons(lead), detail: rest && withoutIcons(rest) };
}

/** Resolves to the choice, once its place is open. `updates` yields each time that it has changed some choices. */
export async function pickPlace(
  title: string,
  choices: Choice[],
  { filter, updates }: { filter?: Filter; updates?: AsyncIterator<void> } = {},
): Promise<Choice | undefined> {
  const previews = new Previews();
  const picker = vscode.window.createQuickPick<Choice>();
  let filtered = false;
  let afterwards: Choice["onButton"];
  const fill = () => {
    const tooltip = filtered ? filter?.off : filter?.on;
    picker.title = title;
    picker.items = filter && filtered ? choices.filter(filter.keeps) : choices;
    picker.activeItems = picker.items.filter((one) => one.target).slice(0, 1);
    picker.buttons = filter
      ? [{ iconPath: new vscode.ThemeIcon(filtered ? "filter-filled" : filter.icon), tooltip }]
      : [];
  };
  picker.placeholder = "Type to search by name or folder";
  picker.matchOnDescription = picker.matchOnDetail = true;
  picker.ignoreFocusOut = picker.keepScrollPosition = true;
  picker.onDidChangeActive(([active]) => {
    if (active?.target && hasSource(active.target.file)) {
      previews.show(active.target, () => active === picker.activeItems[0]);
    }
  });
  picker.onDidTriggerButton(() => {
    filtered = !filtered;
    fill();
  });
  fill();
  let isOpen = true;
  void (async () => {
    while (updates && !(await updates.next()).done && isOpen) {
      const active = picker.activeItems;
      picker.items = [...picker.items];
      // VS Code highlights the first row that matches. To name that row would race with typing, which may hide it.
      if (active[0] !== picker.items.find((one) => one.kind !== vscode.QuickPickItemKind.Separator)) {
        picker.activeItems = active;
      }
    }
  })();
  const chosen = await new Promise<Choice | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]));
    picker.onDidTriggerItemButton(({ item }) => {
      afterwards = item.onButton;
      resolve(item);
    });
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  });
  isOpen = false;
  picker.dispose();
  await previews.end(chosen?.target);
  void afterwards?.();
  return chosen;
}

/** Shows places while a list is open, and closes only the tabs that it opened for that. */
class Previews {
  private readonly selection = vscode.window.activeTextEditor?.selection;
  private readonly viewColumn = vscode.window.tabGroups.activeTabGroup.viewColumn;
  private readonly start = uriOf(vscode.window.tabGroups.activeTabGroup.activeTab);
  private readonly opened = new Set<string>();
  private queue = Promise.resolve();

  /** One at a time, or a slow one could land after the final jump. */
  show(target: Target, isWanted: () => boolean): void {
    this.queue = this.queue.then(() => (isWanted() ? this.reveal(target) : undefined)).catch(() => undefined);
  }

  /** Goes to the place that was chosen, or else back to where the user was. */
  async end(chosen?: Target): Promise<void> {
    await this.queue;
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
