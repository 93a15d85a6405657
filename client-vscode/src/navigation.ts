// The commands that end in a jump.

import * as vscode from "vscode";
import { open, openPage, say, subject, subjectAtCursor, Target } from "./opening";
import { Choice, choiceFor, heading, note, pickPlace } from "./picker";
import { Dependent, Saving, Site } from "./protocol";
import { withServerProgress } from "./progress";
import { Server } from "./server";
import { tryButton } from "./trimming";
import { count, nameOf, percent, withoutIcons } from "./text";
import { usesOf } from "./uses";

const EVIDENCE = { sources: "", docs: "As the docs show", compile_commands: "By a compiler flag" };

let lastJump: Target | undefined; // where Go to Includer last went

/** On an include, the includers of that header. Right after a jump, those of the file jumped to. */
export async function goToIncluder(server: Server, argument: unknown): Promise<void> {
  const cursor = subjectAtCursor(argument);
  const own = await server.ask("file", { file: cursor.file });
  const isClimbing = lastJump?.file.id === own.id && lastJump.line === cursor.line;
  const included = isClimbing ? undefined : await server.ask("file", cursor);
  if (included?.written) {
    const name = included.unresolved ? included.written : nameOf(included.path);
    const label = `$(arrow-up) ${withoutIcons(`Includers of ${nameOf(own.path)} instead`)}`;
    const instead = { label, alwaysShow: true };
    const chosen = await pickIncluder(server, name, await server.ask("includers", cursor), [instead]);
    return chosen === instead ? goToIncluder(server, own.id) : undefined;
  }
  const sites = await server.ask("includers", { file: own.id });
  if (sites.length > 1) {
    await pickIncluder(server, nameOf(own.path), sites);
  } else if (sites[0]) {
    await open((lastJump = sites[0]));
  } else {
    say(`No file is known to include ${nameOf(own.path)}.`);
  }
}

async function pickIncluder(
  server: Server,
  name: string,
  sites: Site[],
  others: Choice[] = [],
): Promise<Choice | undefined> {
  // A file that includes it twice is still one includer, and the hover counts it so.
  const repeats = new Map<string, [Site, ...Site[]]>();
  sites.forEach((site) => repeats.get(site.file.id)?.push(site) ?? repeats.set(site.file.id, [site]));
  const choices = [...repeats.values()].map(([site, ...more]) =>
    choiceFor(site, more.length ? `Again on line ${more.map((one) => one.line).join(", ")}` : ""),
  );
  const chosen = await pickPlace(`${count(repeats.size, "includer")} of ${name}`, [...others, ...choices], {
    updates: addUses(server, choices),
  });
  lastJump = chosen?.target ?? lastJump;
  return chosen;
}

function howItDepends({ distance, through, targets }: Dependent): string {
  const inTargets = targets.length
    ? `In ${targets.length > 1 ? "targets" : "target"} ${targets.join(", ")}`
    : "";
  return [distance > 1 ? `Through ${nameOf(through)}` : "", inTargets].filter(Boolean).join(" · ");
}

/** In the description, since a new detail would make the rows jump. */
async function* addUses(server: Server, choices: Choice[]): AsyncGenerator<void> {
  const bySite = new Map(choices.map((choice) => [choice.target as Site, choice]));
  for await (const batch of usesOf(server, [...bySite.keys()])) {
    for (const [site, uses] of batch) {
      const choice = bySite.get(site);
      if (choice && uses) {
        choice.description = [choice.description, withoutIcons(uses)].filter(Boolean).join(" · ");
      }
    }
    yield;
  }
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
    choiceFor(site, howItDepends(site)),
  ]);
  const units = count(sites.filter((site) => site.file.unit).length, "translation unit");
  await pickPlace(`${count(sites.length, "dependent")} of ${nameOf(file.path)} (${units})`, choices, {
    filter: {
      icon: "filter",
      on: "Only translation units",
      off: "All dependents",
      keeps: (choice) => choice.target?.file.unit ?? true,
    },
  });
}

export async function whyIncluded(server: Server, argument: unknown): Promise<void> {
  const file = await server.ask("file", { file: subject(argument) });
  const headers = await server.ask("reached", { file: file.id, view: "build" });
  if (!headers.length) {
    return say(`${nameOf(file.path)} includes no file that is known.`);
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
    const how = site.written ? `#include ${site.written}` : EVIDENCE[site.evidence ?? "sources"];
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
  const ranking = await withServerProgress(server, "Computing include costs", (workDoneToken, cancel) =>
    server.ask("costliest", { workDoneToken }, cancel),
  );
  if (!ranking) {
    return;
  }
  if (!ranking.headers.length) {
    return say("No translation unit includes a file of the project.");
  }
  const saving = ({ saved, units, share }: Saving) => {
    const amount = `${saved.toLocaleString("en-US")} ${ranking.measure} in ${count(units, "unit")}`;
    return share ? `${percent(share)} of the build · ${amount}` : amount;
  };
  await pickPlace(
    `What the whole build would stop reading without…${ranking.estimate ? " (estimated)" : ""}`,
    [
      ...(ranking.caveats ?? []).map(note),
      heading("include lines"),
      ...ranking.includes.map((one) => ({
        ...choiceFor(one, [one.written, saving(one)].filter(Boolean).join(" · ")),
        ...tryButton(one),
      })),
      heading("headers"),
      ...ranking.headers.map((one) => choiceFor(one, saving(one))),
    ],
  );
}

export async function openDoxygenPage(server: Server, argument: unknown): Promise<void> {
  const cursor = subjectAtCursor(argument);
  const file = await server.ask("file", cursor);
  if (file.unresolved || !file.page) {
    return say(`The docs have no page for ${file.unresolved ? file.written : file.path}.`);
  }
  await openPage(file, file.page, { viewColumn: vscode.ViewColumn.Beside });
}
