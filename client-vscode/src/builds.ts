// Choose Build: picks the compilation database that costs are for.

import * as vscode from "vscode";
import { configuredDatabase, Server } from "./server";
import { count, withoutIcons } from "./text";

export async function chooseBuild(server: Server): Promise<void> {
  const { databases, alternatives } = (await server.ask("status", {})).build;
  const inUse = databases.map((one) => ({ ...one, description: `in use · ${count(one.units, "unit")}` }));
  const found = [...inUse, ...alternatives].map((one) => ({ ...one, label: withoutIcons(one.path) }));
  const description = configuredDatabase() ? "the setting includemap.database" : "as found in the workspace";
  const automatic = { uri: "", label: "Automatic", description };
  const other = { uri: "", label: "Browse…", description: "for a compile_commands.json" };
  const title = found.length ? "Which build?" : "No compilation database was found, so the build is inferred";
  const chosen = await vscode.window.showQuickPick([...found, automatic, other], { title });
  const uri = chosen === other ? await browse() : chosen?.uri;
  if (uri !== undefined) {
    await server.choose("database", uri);
  }
}

async function browse(): Promise<string | undefined> {
  const defaultUri = vscode.workspace.workspaceFolders?.[0]?.uri;
  const files = await vscode.window.showOpenDialog({
    defaultUri,
    filters: { "Compilation database": ["json"] },
  });
  return files?.[0]?.toString();
}
