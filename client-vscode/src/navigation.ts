// The commands that end in a jump.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { WorkDoneProgress } from "vscode-languageclient";
import { showPage } from "./doxygenPage";
import { open, say, subject } from "./opening";
import { choiceFor, heading, pickPlace } from "./picker";
import { Server } from "./server";
import { count, nameOf } from "./text";

export async function goToIncluder(server: Server, argument: unknown): Promise<void> {
  const file = await server.ask("file", { file: subject(argument) });
  const sites = await server.ask("includers", { file: file.id });
  const [first] = sites;
  if (!first) {
    return say(`No file is known to include ${nameOf(file.path)}.`);
  }
  if (sites.length === 1) {
    return open(first);
  }
  // A file that includes it twice is still one includer, and the hover counts it so.
  const repeats = new Map<string, typeof sites>();
  sites.forEach((site) => repeats.set(site.file.id, [...(repeats.get(site.file.id) ?? []), site]));
  const choices = [...repeats.values()].map(([site = first, ...more]) =>
    choiceFor(site, more.length ? `Again on line ${more.map((one) => one.line).join(", ")}` : ""),
  );
  await pickPlace(`${count(repeats.size, "includer")} of ${nameOf(file.path)}`, choices);
}

export async function goToDependents(server: Server, argument: unknown): Promise<void> {
  const file = await server.ask("file", { file: subject(argument) });
  const sites = await server.ask("dependents", { file: file.id });
  if (!sites.length) {
    return say(`No file is known to depend on ${nameOf(file.path)}.`);
  }
  const choices = sites.flatMap((site, at) => [
    ...(site.distance === sites[at - 1]?.distance
      ? []
      : [heading(site.distance === 1 ? "direct" : `${site.distance} steps`)]),
    choiceFor(site, site.distance > 1 ? `Through ${nameOf(site.through)}` : ""),
  ]);
  const units = count(sites.filter((site) => site.file.unit).length, "translation unit");
  await pickPlace(`${count(sites.length, "dependent")} of ${nameOf(file.path)} (${units})`, choices, {
    icon: "filter",
    on: "Only translation units",
    off: "All dependents",
    keeps: (choice) => choice.target?.file.unit ?? true,
  });
}

export async function whyIncluded(server: Server, argument: unknown): Promise<void> {
  const file = await server.ask("file", { file: subject(argument) });
  const headers = await server.ask("reached", { file: file.id });
  if (!headers.length) {
    return say(`${nameOf(file.path)} includes no file of the project.`);
  }
  const header = await vscode.window.showQuickPick(
    headers.map((one) => choiceFor(one)),
    {
      title: `Why does ${nameOf(file.path)} include…`,
      placeHolder: "Choose a header",
      matchOnDescription: true,
    },
  );
  const target = header?.target?.file;
  const answer = target && (await server.ask("why", { file: file.id, header: target.id }));
  if (!target || !answer) {
    return;
  }
  const last = answer.chain.length - 1;
  const hops = answer.chain.map((site, at) => {
    const how = site.written ? `#include ${site.written}` : at < last ? "As the docs show" : "";
    return { ...choiceFor(site, how), iconPath: new vscode.ThemeIcon(at < last ? "arrow-down" : "target") };
  });
  await pickPlace(`Why ${nameOf(file.path)} includes ${nameOf(target.path)}`, [
    heading("a shortest chain"),
    ...hops,
    heading(`${count(answer.entries.length, "line")} of this file leading there`),
    ...answer.entries.map((site) => choiceFor(site, site.written && `#include ${site.written}`)),
  ]);
}

export async function costliestIncludes(server: Server): Promise<void> {
  const client = await server.running();
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: "Weighing includes",
    cancellable: true,
  };
  const ranking = await vscode.window.withProgress(options, async (progress, cancel) => {
    const workDoneToken = randomUUID();
    let shown = 0;
    const listening = client.onProgress(WorkDoneProgress.type, workDoneToken, (report) => {
      if (report.kind === "report") {
        progress.report({ message: report.message, increment: (report.percentage ?? shown) - shown });
        shown = report.percentage ?? shown;
      }
    });
    try {
      return await server.ask("costliest", { workDoneToken }, cancel);
    } catch (error) {
      if (cancel.isCancellationRequested) {
        return undefined;
      }
      throw error;
    } finally {
      listening.dispose();
    }
  });
  if (!ranking) {
    return;
  }
  if (!ranking.headers.length) {
    return say("No translation unit includes a file of the project.");
  }
  const saving = (one: { saved: number; units: number }) =>
    `${one.saved.toLocaleString("en-US")} ${ranking.measure} over ${count(one.units, "translation unit")}`;
  await pickPlace("What the whole build would stop reading without…", [
    heading("include lines"),
    ...ranking.includes.map((one) => choiceFor(one, [one.written, saving(one)].filter(Boolean).join(" · "))),
    heading("headers"),
    ...ranking.headers.map((one) => choiceFor(one, saving(one))),
  ]);
}

export async function openDoxygenPage(server: Server, argument: unknown): Promise<void> {
  const cursor = typeof argument === "string" ? undefined : vscode.window.activeTextEditor?.selection.active;
  const file = await server.ask("file", { file: subject(argument), line: cursor && cursor.line + 1 });
  if (!file.page) {
    return say(`The docs have no page for ${file.path}.`);
  }
  await showPage(vscode.Uri.parse(file.page), vscode.ViewColumn.Beside);
}
