// Choose Build and Create Compilation Database.

import * as vscode from "vscode";
import { say } from "./opening";
import { DatabaseCommand } from "./protocol";
import { configuredDatabase, Server } from "./server";
import { isSource } from "./sources";
import { count, withoutIcons, withoutLinks } from "./text";

const WAS_OFFERED = "databaseWasOffered";
const RUN = "Run in Terminal";
const BY_HAND = "Have the build write a compile_commands.json, and pick it with Choose Build.";

export async function chooseBuild(server: Server): Promise<void> {
  const { databases, alternatives } = (await server.ask("status", {})).build;
  const create = (await runnableCommands(server)).map((command) => ({
    ...commandItem(command),
    run: () => runInTerminal(server, command),
  }));
  const inUse = databases.map((one) => ({ ...one, description: `in use · ${count(one.units, "unit")}` }));
  const found = [...inUse, ...alternatives].map((one) => ({
    ...one,
    label: withoutIcons(one.path),
    run: () => server.choose("database", one.uri),
  }));
  const automatic = {
    label: "Automatic",
    description: configuredDatabase() ? "the setting includemap.database" : "as found in the workspace",
    run: () => server.choose("database", ""),
  };
  const other = { label: "Browse…", description: "for a compile_commands.json", run: () => browse(server) };
  const title = found.length ? "Which build?" : "No compilation database was found, so costs are estimates";
  await (await vscode.window.showQuickPick([...create, ...found, automatic, other], { title }))?.run();
}

async function browse(server: Server): Promise<void> {
  const defaultUri = vscode.workspace.workspaceFolders?.[0]?.uri;
  const filters = { "Compilation database": ["json"] };
  const [file] = (await vscode.window.showOpenDialog({ defaultUri, filters })) ?? [];
  if (file) {
    await server.choose("database", String(file));
  }
}

export async function createDatabase(server: Server): Promise<void> {
  if (!vscode.workspace.isTrusted) {
    return say("Configuring a build runs the project's scripts. Trust this workspace first.");
  }
  const commands = await runnableCommands(server);
  if (!commands.length) {
    const { databases } = (await server.ask("status", {})).build;
    return databases.length
      ? say("This workspace has a compilation database already.")
      : say(`No CMake, Meson or Make project was found. ${BY_HAND}`);
  }
  const title = "Run this in a terminal?";
  const chosen = await vscode.window.showQuickPick(commands.map(commandItem), { title });
  await (chosen && runInTerminal(server, chosen.command));
}

/** For a feature that cannot work without a database. `lead` is a sentence that says so. */
export async function askForDatabase(server: Server, lead: string): Promise<void> {
  const [command] = await runnableCommands(server);
  if (command) {
    await offer(server, command, lead);
  } else if (await vscode.window.showInformationMessage(`${lead} ${BY_HAND}`, "Choose Build")) {
    await chooseBuild(server);
  }
}

/** Offers the command once in a workspace's life, when a source of a project with no database is open. */
export function offerDatabaseOnce(server: Server, state: vscode.Memento): vscode.Disposable {
  const asked = new Set<string>(); // folders, so that each costs one request
  const check = async () => {
    const document = vscode.window.activeTextEditor?.document;
    const folder = document && isSource(document) && vscode.workspace.getWorkspaceFolder(document.uri);
    if (!folder || !vscode.workspace.isTrusted || state.get(WAS_OFFERED) || asked.has(String(folder.uri))) {
      return;
    }
    await server.running();
    asked.add(String(folder.uri));
    const command = (await runnableCommands(server)).find((one) => folderOf(one)?.index === folder.index);
    if (command?.isInstalled && !state.get(WAS_OFFERED)) {
      await state.update(WAS_OFFERED, true);
      await offer(server, command, "Include costs are estimates without a compilation database.");
    }
  };
  const update = () => void check().catch(() => undefined); // the status bar shows a server that is down
  update();
  return vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.workspace.onDidGrantWorkspaceTrust(update),
    server.onGraphChanged(update),
  );
}

/** A build system runs the project's own scripts, so an untrusted workspace has none. */
async function runnableCommands(server: Server): Promise<DatabaseCommand[]> {
  return vscode.workspace.isTrusted ? server.ask("databaseCommands", {}) : [];
}

function folderOf(command: DatabaseCommand): vscode.WorkspaceFolder | undefined {
  return vscode.workspace.getWorkspaceFolder(vscode.Uri.parse(command.folder));
}

function commandItem(command: DatabaseCommand): vscode.QuickPickItem & { command: DatabaseCommand } {
  const { tool, isInstalled, words } = command;
  const notes = [folderOf(command)?.name, !isInstalled && `install ${tool} first`];
  return {
    command,
    label: `$(play) Create a database with ${tool}`,
    description: withoutIcons(notes.filter(Boolean).join(" · ")),
    detail: words.join(" "),
  };
}

async function offer(server: Server, command: DatabaseCommand, lead: string): Promise<void> {
  const how = command.isInstalled ? "To create one, run" : `To create one, install ${command.tool} and run`;
  const message = withoutLinks(`${lead} ${how}: ${command.words.join(" ")}`);
  if (await vscode.window.showInformationMessage(message, RUN)) {
    await runInTerminal(server, command);
  }
}

/** As a task, which has the user's shell and PATH, and keeps the output on screen if the command fails. */
async function runInTerminal(server: Server, command: DatabaseCommand): Promise<void> {
  const [folder, [program = "", ...args]] = [folderOf(command), command.words];
  if (!folder) {
    return;
  }
  const shell = new vscode.ShellExecution(program, args);
  const task = new vscode.Task({ type: "shell" }, folder, "Create Compilation Database", "includemap", shell);
  const listener = vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
    if (execution.task.source !== task.source) {
      return;
    }
    listener.dispose();
    // The build folder may be one that the editor does not watch.
    void server.fileChanged(command.database);
    if (exitCode) {
      void vscode.window.showWarningMessage(`includemap: ${command.tool} failed. The terminal says why.`);
    }
  });
  await vscode.tasks.executeTask(task);
}
