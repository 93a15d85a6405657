// Try to Remove This Include, and Trim Includes. The edits are proven together, so they are taken together.

import * as vscode from "vscode";
import { say, subject, subjectAtCursor } from "./opening";
import { Choice } from "./picker";
import { withServerProgress } from "./progress";
import { Site, Trim } from "./protocol";
import { Server } from "./server";
import { count, nameOf, percent, withoutLinks } from "./text";

const SCHEME = "includemap-trimmed";

interface Place {
  file: string;
  line?: number;
}

/** For an include in a list. */
export function tryButton({ file, line }: Site): Pick<Choice, "buttons" | "onButton"> {
  const button = { iconPath: new vscode.ThemeIcon("beaker"), tooltip: "Try to Remove This Include" };
  const onButton = () => vscode.commands.executeCommand("includemap.tryToRemove", { file: file.id, line });
  return line && vscode.workspace.isTrusted ? { buttons: [button], onButton } : {};
}

export class Trimming implements vscode.TextDocumentContentProvider {
  private readonly texts = new Map<string, string>(); // those of the preview, by URI
  private offer?: { title: string; edit: vscode.WorkspaceEdit };
  private offers = 0;
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.window.tabGroups.onDidChangeTabs(() => this.showButton()),
    vscode.window.tabGroups.onDidChangeTabGroups(() => this.showButton()),
  );

  constructor(
    private readonly server: Server,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(String(uri)) ?? "";
  }

  dispose(): void {
    this.listeners.dispose();
  }

  tryLine(argument?: Place | vscode.Uri): Promise<void> {
    return this.run(argument && "file" in argument ? argument : subjectAtCursor(argument));
  }

  trimPath(argument: unknown): Promise<void> {
    return this.run({ file: subject(argument) });
  }

  async apply(): Promise<void> {
    const offer = this.offer;
    if (offer) {
      await this.server.ask("confirmTrim", {});
      await this.withdraw();
      if (!(await vscode.workspace.applyEdit(offer.edit, { isRefactoring: true }))) {
        throw new Error("the editor did not take the edits.");
      }
      // The editor itself saves only an edit of several files, and the next trim needs saved ones.
      for (const [uri] of offer.edit.entries()) {
        await (await vscode.workspace.openTextDocument(uri)).save();
      }
    }
  }

  private async run(place: Place, withPublic = false): Promise<void> {
    await this.withdraw();
    const name = nameOf(vscode.Uri.parse(place.file).path);
    const title = place.line ? `Trying ${name} without line ${place.line}` : `Trimming ${name}`;
    const trim = await withServerProgress(this.server, title, (workDoneToken, cancel) => {
      // Unlike a cancelled request, a stopped one still gives what it has proven.
      cancel.onCancellationRequested(() => void this.server.ask("stopTrim", {}));
      return this.server.ask("trim", { ...place, public: withPublic, workDoneToken });
    });
    if (trim) {
      const again = () => this.run(place, true);
      await (Object.keys(trim.changes).length ? this.preview(trim, again) : this.explain(trim, place, again));
    }
  }

  private async preview(trim: Trim, again: () => Promise<void>): Promise<void> {
    const edit = new vscode.WorkspaceEdit();
    const pairs = [];
    this.offers += 1;
    for (const [file, changes] of Object.entries(trim.changes)) {
      const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(file));
      let text = document.getText();
      for (const { range, newText } of [...changes].reverse()) {
        const span = new vscode.Range(range.start.line, 0, range.end.line, 0);
        text =
          text.slice(0, document.offsetAt(span.start)) + newText + text.slice(document.offsetAt(span.end));
        edit.replace(document.uri, span, newText);
      }
      const after = document.uri.with({ scheme: SCHEME, query: String(this.offers) });
      this.texts.set(String(after), text);
      pairs.push([document.uri, document.uri, after]);
    }
    const saved = (trim.linesBefore ?? 0) - (trim.linesAfter ?? 0);
    const amount =
      saved > 0 ? `${count(saved, "line")}, ${percent(saved / (trim.linesBefore ?? 1))}` : "nothing";
    const offer = (this.offer = { title: `Trimmed includes save ${amount}`, edit });
    await vscode.commands.executeCommand("workbench.action.keepEditor"); // or the preview may take its tab
    await vscode.commands.executeCommand("vscode.changes", offer.title, pairs);
    await this.ask(trim, trim.summary, again, {
      Apply: () => (offer === this.offer ? this.apply() : say("Those edits are no longer on offer.")),
      Discard: () => offer === this.offer && this.withdraw(),
    });
  }

  private explain(trim: Trim, place: Place, again: () => Promise<void>): Promise<void> {
    const kept = place.line ? trim.kept[0] : undefined;
    const selection = new vscode.Range((kept?.line ?? 1) - 1, 0, (kept?.line ?? 1) - 1, 0);
    const show = () => vscode.window.showTextDocument(vscode.Uri.parse(kept?.file ?? ""), { selection });
    return this.ask(trim, kept?.reason ?? trim.summary, again, kept?.file ? { "Show Where": show } : {});
  }

  private async ask(
    trim: Trim,
    message: string,
    again: () => Promise<void>,
    buttons: Record<string, () => unknown>,
  ): Promise<void> {
    const details = [...trim.remarks, ...trim.kept.map((one) => one.reason)].filter((one) => one !== message);
    [message, ...details].forEach((line) => this.log.info(line));
    const all: typeof buttons = {
      ...buttons,
      ...(trim.sparedPublic && { "Allow Public Headers": again }),
      // A notification with no button shows only its first few words.
      ...((details.length > 1 || !Object.keys(buttons).length) && { Details: () => this.log.show() }),
    };
    const text = [message, ...details.slice(0, 1)].map((sentence) => `${sentence}.`).join(" ");
    const chosen = await vscode.window.showInformationMessage(withoutLinks(text), ...Object.keys(all));
    await all[chosen ?? ""]?.();
  }

  private isPreview(tab?: vscode.Tab): boolean {
    return this.offer !== undefined && tab?.label.startsWith(this.offer.title) === true;
  }

  private showButton(): void {
    const active = vscode.window.tabGroups.activeTabGroup.activeTab;
    void vscode.commands.executeCommand("setContext", "includemap.showsTrim", this.isPreview(active));
  }

  private async withdraw(): Promise<void> {
    const tabs = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter((tab) => this.isPreview(tab));
    this.offer = undefined;
    this.texts.clear();
    await vscode.window.tabGroups.close(tabs);
  }
}
