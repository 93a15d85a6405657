// Try to Remove This Include, and Trim Includes. The edits are proven together, so they are taken together.

import * as vscode from "vscode";
import { askForDatabase } from "./builds";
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

/** Proven edits that have been neither applied nor discarded. */
interface Offer {
  title: string;
  trim: Trim;
  pairs: vscode.Uri[][]; // as the command vscode.changes takes them
  again: () => Promise<void>; // the same trim, with public headers
}

/** For an include in a list. */
export function tryButton({ file, line }: Site): Pick<Choice, "buttons" | "onButton"> {
  const button = { iconPath: new vscode.ThemeIcon("beaker"), tooltip: "Try to Remove This Include" };
  const onButton = () => vscode.commands.executeCommand("includemap.tryToRemove", { file: file.id, line });
  return line && vscode.workspace.isTrusted ? { buttons: [button], onButton } : {};
}

export class Trimming implements vscode.TextDocumentContentProvider {
  private readonly texts = new Map<string, string>(); // those of the preview, by URI
  private readonly reminder = vscode.window.createStatusBarItem("trim", vscode.StatusBarAlignment.Left);
  private offer?: Offer;
  private offers = 0;
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.window.tabGroups.onDidChangeTabs(() => this.showButton()),
    vscode.window.tabGroups.onDidChangeTabGroups(() => this.showButton()),
  );

  constructor(
    private readonly server: Server,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.reminder.name = "includemap: Trim";
    this.reminder.text = "$(beaker) Trim ready";
    this.reminder.command = "includemap.showTrim";
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(String(uri)) ?? "";
  }

  dispose(): void {
    this.listeners.dispose();
    this.reminder.dispose();
  }

  tryLine(argument?: Place | vscode.Uri): Promise<void> {
    return this.run(argument && "file" in argument ? argument : subjectAtCursor(argument));
  }

  trimPath(argument: unknown): Promise<void> {
    return this.run({ file: subject(argument) });
  }

  /** The server writes the files, since VS Code would change the bytes of one that it has misread. */
  async apply(): Promise<void> {
    if (this.offer) {
      await this.server.ask("applyTrim", {});
      await this.discard();
    }
  }

  /** Opens the preview, also after its tab has been closed. */
  async show(): Promise<void> {
    const offer = this.offer;
    if (!offer) {
      return say("No edits are waiting. Run Trim Includes first.");
    }
    await vscode.commands.executeCommand("workbench.action.keepEditor"); // or the preview may take its tab
    await vscode.window.tabGroups.close(this.previewTabs());
    await vscode.commands.executeCommand("vscode.changes", offer.title, offer.pairs);
    await vscode.commands.executeCommand("workbench.action.keepEditor"); // or the next file takes the preview's
    await this.ask(offer.trim, offer.trim.summary, offer.again, {
      Apply: () =>
        offer === this.offer ? this.apply() : say("Those edits were applied or discarded. Run Trim again."),
      Discard: () => offer === this.offer && this.discard(),
    });
  }

  private async run(place: Place, withPublic = false): Promise<void> {
    if (!(await this.server.ask("status", {})).build.databases.length) {
      return askForDatabase(this.server, "Trimming needs a compilation database.");
    }
    await this.discard();
    const name = nameOf(vscode.Uri.parse(place.file).path);
    const title = place.line ? `Trying ${name} without line ${place.line}` : `Trimming ${name}`;
    const trim = await withServerProgress(this.server, title, (workDoneToken, cancel) => {
      // Unlike a cancelled request, a stopped one still gives what it has proven.
      cancel.onCancellationRequested(() => void this.server.ask("stopTrim", {}));
      return this.server.ask("trim", { ...place, public: withPublic, workDoneToken });
    });
    if (trim) {
      const again = () => this.run(place, true);
      await (Object.keys(trim.preview).length ? this.preview(trim, again) : this.explain(trim, place, again));
    }
  }

  private async preview(trim: Trim, again: () => Promise<void>): Promise<void> {
    const pairs = [];
    this.offers += 1;
    for (const [file, changes] of Object.entries(trim.preview)) {
      const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(file));
      const offset = ({ line }: { line: number }) => document.offsetAt(new vscode.Position(line, 0));
      let text = document.getText();
      for (const { range, newText } of [...changes].reverse()) {
        text = text.slice(0, offset(range.start)) + newText + text.slice(offset(range.end));
      }
      const after = document.uri.with({ scheme: SCHEME, query: String(this.offers) });
      this.texts.set(String(after), text);
      pairs.push([document.uri, document.uri, after]);
    }
    const saved = (trim.linesBefore ?? 0) - (trim.linesAfter ?? 0);
    const amount =
      saved > 0 ? `${count(saved, "line")}, ${percent(saved / (trim.linesBefore ?? 1))}` : "nothing";
    this.setOffer({ title: `Trimmed includes save ${amount}`, trim, pairs, again });
    await this.show();
  }

  private setOffer(offer?: Offer): void {
    this.offer = offer;
    this.reminder.tooltip = offer && `${offer.title}. Click to see the edits.`;
    this.reminder[offer ? "show" : "hide"]();
    void vscode.commands.executeCommand("setContext", "includemap.offersTrim", offer !== undefined);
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

  private previewTabs(): vscode.Tab[] {
    return vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter((tab) => this.isPreview(tab));
  }

  private async discard(): Promise<void> {
    const tabs = this.previewTabs();
    this.setOffer(undefined);
    this.texts.clear();
    await vscode.window.tabGroups.close(tabs);
  }
}
