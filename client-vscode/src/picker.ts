// A searchable list of places, each shown in the editor while it is highlighted.

import * as vscode from "vscode";
import { hasSource, open, Target } from "./opening";
import { folderOf, nameOf, withoutIcons } from "./text";

export interface Choice extends vscode.QuickPickItem {
  target?: Target;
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

export async function pickPlace(title: string, choices: Choice[], filter?: Filter): Promise<void> {
  const origin = vscode.window.activeTextEditor;
  const back = origin && { viewColumn: origin.viewColumn, selection: origin.selection };
  const picker = vscode.window.createQuickPick<Choice>();
  let filtered = false;
  const fill = () => {
    const tooltip = filtered ? filter?.off : filter?.on;
    picker.title = title;
    picker.items = filter && filtered ? choices.filter(filter.keeps) : choices;
    picker.buttons = filter
      ? [{ iconPath: new vscode.ThemeIcon(filtered ? "filter-filled" : filter.icon), tooltip }]
      : [];
  };
  picker.placeholder = "Type to search by name or folder";
  picker.matchOnDescription = true;
  picker.ignoreFocusOut = true;
  // One preview at a time, or a slow one could land after the final jump.
  let previews = Promise.resolve();
  picker.onDidChangeActive(([active]) => {
    previews = previews.then(async () => {
      if (active?.target && active === picker.activeItems[0] && hasSource(active.target.file)) {
        await open(active.target, { preview: true, preserveFocus: true }).catch(() => undefined);
      }
    });
  });
  picker.onDidTriggerButton(() => {
    filtered = !filtered;
    fill();
  });
  fill();
  const chosen = await new Promise<Choice | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  });
  picker.dispose();
  await previews;
  if (chosen?.target) {
    await open(chosen.target);
  } else if (origin) {
    await vscode.window.showTextDocument(origin.document.uri, back);
  }
}
