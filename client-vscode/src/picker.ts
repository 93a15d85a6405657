// A searchable list of places, each shown in the editor while it is highlighted.

import * as vscode from "vscode";
import { hasSource, Target } from "./opening";
import { Previews } from "./previews";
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

/** Resolves to the choice, once its place is open. */
export async function pickPlace(
  title: string,
  choices: Choice[],
  filter?: Filter,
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
  picker.ignoreFocusOut = true;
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
  const chosen = await new Promise<Choice | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]));
    picker.onDidTriggerItemButton(({ item }) => {
      afterwards = item.onButton;
      resolve(item);
    });
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  });
  picker.dispose();
  await previews.end(chosen?.target);
  void afterwards?.();
  return chosen;
}
