import * as vscode from "vscode";
import { ArchitecturePanel } from "./architecturePanel";
import { chooseBuild, createDatabase, offerDatabaseOnce } from "./builds";
import { fixAll } from "./fixAll";
import { GraphPanel } from "./graphPanel";
import { Hierarchy } from "./hierarchy";
import { costliestIncludes, goToDependents, goToIncluder, openDoxygenPage, whyIncluded } from "./navigation";
import { registerPages } from "./pages";
import { checkWorkspace, chooseDocSet, Doctor } from "./reports";
import { reviewChanges } from "./review";
import { Server } from "./server";
import { recogniseSources } from "./sources";
import { SpeedupPanel } from "./speedupPanel";
import { StatusItem } from "./status";
import { causeOf, withoutLinks } from "./text";
import { Trimming } from "./trimming";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("includemap", { log: true });
  const status = new StatusItem();
  const server = (running = new Server(context, log, status));
  server.begin();
  const hierarchy = new Hierarchy(server);
  const graph = new GraphPanel(server);
  const architecture = new ArchitecturePanel(server);
  const doctor = new Doctor(server);
  const trimming = new Trimming(server, log);
  const speedup = new SpeedupPanel(server);

  const commands: Record<string, (argument: never) => unknown> = {
    goToIncluder: (file) => goToIncluder(server, file),
    goToDependents: (file) => goToDependents(server, file),
    whyIncluded: (file) => whyIncluded(server, file),
    openDoxygenPage: (file) => openDoxygenPage(server, file),
    showHierarchy: (file) => hierarchy.show(file),
    showGraph: (file) => graph.show(file),
    showArchitecture: () => architecture.show(),
    reviewChanges: () => reviewChanges(server),
    costliestIncludes: () => costliestIncludes(server),
    fixAll: () => fixAll(server),
    tryToRemove: (place) => trimming.tryLine(place),
    trimIncludes: (path) => trimming.trimPath(path),
    showTrim: () => trimming.show(),
    applyTrim: () => trimming.apply(),
    speedUpBuild: () => speedup.run(),
    chooseBuild: () => chooseBuild(server),
    createDatabase: () => createDatabase(server),
    chooseDocSet: () => chooseDocSet(server),
    checkWorkspace: () => checkWorkspace(server),
    doctor: () => doctor.show(),
    showLog: () => log.show(),
    restart: () => server.restart(),
    "hierarchy.showIncluders": () => hierarchy.setDirection("includers"),
    "hierarchy.showIncludes": () => hierarchy.setDirection("includes"),
    "hierarchy.pin": () => hierarchy.pin(true),
    "hierarchy.unpin": () => hierarchy.pin(false),
    "hierarchy.visit": (entry) => hierarchy.visit(entry),
    "hierarchy.openFile": (entry) => hierarchy.openFile(entry),
  };
  for (const [name, command] of Object.entries(commands)) {
    const guarded = async (argument: never) => {
      try {
        await command(argument);
      } catch (error) {
        log.error(causeOf(error));
        // A notification with no button shows only its first few words.
        void vscode.window
          .showErrorMessage(withoutLinks(`includemap: ${causeOf(error)}`), "Show Log")
          .then((answer) => answer && log.show());
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(`includemap.${name}`, guarded));
  }

  context.subscriptions.push(
    log,
    status,
    hierarchy,
    graph,
    trimming,
    speedup,
    architecture,
    registerPages(),
    recogniseSources(server),
    offerDatabaseOnce(server, context.workspaceState),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.sendPreferences()),
    vscode.workspace.registerTextDocumentContentProvider("includemap", doctor),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (["serverPath", "pythonPath"].some((name) => change.affectsConfiguration(`includemap.${name}`))) {
        await server.restart();
      } else if (change.affectsConfiguration("includemap.database")) {
        await server.choose("database", ""); // a changed setting overrides Choose Build
      } else if (change.affectsConfiguration("includemap")) {
        await server.sendPreferences();
      }
    }),
  );
  void vscode.commands.executeCommand("setContext", "includemap.active", true);
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
