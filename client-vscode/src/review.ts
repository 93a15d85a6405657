// Review Include Changes: what the saved files do to the includes, against the merge base.

import * as vscode from "vscode";
import { say } from "./opening";
import { Choice, heading, note, pickPlace } from "./picker";
import { withServerProgress } from "./progress";
import { Change, Review } from "./protocol";
import { Server } from "./server";
import { causeOf, count, nameOf, withoutIcons, withoutLinks } from "./text";

const ANOTHER: Choice = { label: "$(git-branch) Compare with another branch or commit…", alwaysShow: true };
const ICONS: Record<string, string> = { error: "error", warning: "warning", hint: "lightbulb" };

export async function reviewChanges(server: Server): Promise<void> {
  if (!vscode.workspace.isTrusted) {
    return say("A review reads the repository with git. Trust this workspace first.");
  }
  const folder = await folderToReview();
  let base: string | undefined = folder && "";
  while (folder && base !== undefined) {
    const review = await reviewed(server, folder, base);
    const isDone =
      !review || (review !== "another" && (await pickPlace(title(review), rows(review))) !== ANOTHER);
    base = isDone
      ? undefined
      : await vscode.window.showInputBox({
          title: "Compare with",
          placeHolder: "origin/main, v2.0 or HEAD~3",
        });
  }
}

async function folderToReview(): Promise<vscode.WorkspaceFolder | undefined> {
  const [first, second] = vscode.workspace.workspaceFolders ?? [];
  if (!first) {
    throw new Error("open a folder first.");
  }
  return second ? vscode.window.showWorkspaceFolderPick() : first;
}

/** Nothing if the user gives up, and "another" if they would try another base. */
async function reviewed(
  server: Server,
  folder: vscode.WorkspaceFolder,
  base: string,
): Promise<Review | "another" | undefined> {
  try {
    return await withServerProgress(server, "Reviewing includes", (workDoneToken, cancel) =>
      server.ask("review", { folder: String(folder.uri), base: base.trim(), workDoneToken }, cancel),
    );
  } catch (error) {
    const cause = withoutLinks(`includemap: ${causeOf(error)}`);
    if (!/no such revision|no merge base/.test(cause)) {
      throw error;
    }
    return (await vscode.window.showErrorMessage(cause, "Choose Another Base")) ? "another" : undefined;
  }
}

function title({ base }: Review): string {
  return `Include changes since ${base === "HEAD" ? "the last commit" : `the merge base with ${base}`}`;
}

function rows(review: Review): Choice[] {
  const isUnsaved = vscode.workspace.textDocuments.some((one) => one.isDirty && one.uri.scheme === "file");
  const notes = [
    ...review.summary.split(/(?<=\.) /),
    ...(isUnsaved ? ["Unsaved edits are not counted."] : []),
    ...review.unknown.map((path) => `${path} was not compared: this clone lacks one of its versions.`),
  ];
  const cost = ({ lines, units = 0 }: Change, word: string) =>
    lines ? `${count(lines, "line")} ${word} in ${count(units, "unit")}` : "";
  const sections: [string, Choice[]][] = [
    ["added", review.added.map((one) => row(one, "add", one.text, cost(one, "more")))],
    [
      "new findings",
      review.newFindings.map((one) => row(one, ICONS[one.severity ?? ""] ?? "info", "", one.text)),
    ],
    [
      "new dependencies",
      review.dependencies.map((one) =>
        row(
          one,
          "type-hierarchy",
          one.text,
          one.cycle?.length ? `Closes the cycle ${one.cycle.join(" → ")}` : "",
        ),
      ),
    ],
    ["removed", review.removed.map((one) => row(one, "remove", one.text, cost(one, "fewer")))],
    ["fixed findings", review.fixedFindings.map((one) => row(one, "check", "", one.text))],
  ];
  const changes = sections.flatMap(([name, own]) => (own.length ? [heading(name), ...own] : []));
  return [
    ...(changes.length ? notes : ["No include was added or removed.", ...notes]).map(note),
    ...changes,
    heading(""),
    ANOTHER,
  ];
}

function row({ site, path }: Change, icon: string, label: string, detail: string): Choice {
  const line = site?.line ? `:${site.line}` : "";
  return {
    target: site ?? undefined,
    label: withoutIcons(label || nameOf(path) + line),
    description: withoutIcons(`${path}${line}${site ? "" : " · deleted"}`),
    detail: withoutIcons(detail) || undefined,
    iconPath: new vscode.ThemeIcon(icon),
  };
}
