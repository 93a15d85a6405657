// The one language client, which serves every workspace root.

import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { FileChangeType, State } from "vscode-languageclient/node";
import { Connection } from "./connection";
import { PrivateEnvironment } from "./install";
import { launch } from "./launch";
import { showStartError, StartError } from "./startError";
import { PAGE_SCHEME } from "./pages";
import { Requests, Status } from "./protocol";
import { isSource } from "./sources";
import { StatusItem } from "./status";
import { causeOf } from "./text";

/** The URI of the database that the setting names. A relative path starts at the first workspace folder. */
export function configuredDatabase(): string {
  const setting = vscode.workspace.getConfiguration("includemap").get("database", "").trim();
  const root = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
  const file = setting.replace(/^\$\{workspaceFolder\}/, ".").replace(/^~(?=[/\\])/, homedir());
  return setting && String(vscode.Uri.file(path.resolve(root, file)));
}

export class Server {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onGraphChanged = this.changed.event;
  private readonly environment: PrivateEnvironment;
  private client?: Connection;
  private unreported?: StartError;
  private starting = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
    private readonly status: StatusItem,
  ) {
    this.environment = new PrivateEnvironment(context, log);
    context.subscriptions.push(
      vscode.workspace.onDidOpenTextDocument((one) => isSource(one) && this.report()),
    );
  }

  /** A folder may hold a stray C file, so a notification waits until one is opened. */
  begin(): void {
    void this.enqueue(false).then(() => vscode.workspace.textDocuments.some(isSource) && this.report());
  }

  async restart(installFirst = false): Promise<void> {
    await this.enqueue(installFirst);
    this.report();
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => this.log.warn(causeOf(error)));
  }

  async ask<Name extends keyof Requests>(
    name: Name,
    params: Requests[Name][0],
    cancel = new vscode.CancellationTokenSource().token,
  ): Promise<Requests[Name][1]> {
    return (await this.running()).sendRequest(`includemap/${name}`, params, cancel);
  }

  async running(): Promise<Connection> {
    await this.starting;
    if (!this.client || this.client.state === State.Stopped) {
      throw new Error("the server is not running. Click includemap in the status bar to start it.");
    }
    return this.client;
  }

  /** Kept with the editor's own state, so that nothing is written into the workspace. */
  async choose(what: "docSet" | "database", uri: string): Promise<void> {
    await this.context.workspaceState.update(what, uri);
    await this.sendPreferences();
  }

  async fileChanged(uri: string): Promise<void> {
    const changes = [{ uri, type: FileChangeType.Changed }];
    await this.client?.sendNotification("workspace/didChangeWatchedFiles", { changes });
  }

  async sendPreferences(): Promise<void> {
    await this.client?.sendNotification("workspace/didChangeConfiguration", { settings: this.preferences() });
  }

  private preferences(): object {
    const chosen = this.context.workspaceState;
    return {
      ...vscode.workspace.getConfiguration("includemap"),
      commands: true,
      pageScheme: PAGE_SCHEME,
      trusted: vscode.workspace.isTrusted,
      noCompiler: !vscode.workspace.isTrusted,
      docSet: chosen.get("docSet", ""),
      database: chosen.get("database", "") || configuredDatabase(),
    };
  }

  /** Starts wait for each other, so that two servers never run. */
  private enqueue(installFirst: boolean): Promise<void> {
    this.starting = this.starting
      .then(() => this.start(installFirst))
      .catch((error: unknown) => this.fail(error));
    return this.starting;
  }

  private async start(installFirst: boolean): Promise<void> {
    this.unreported = undefined;
    await this.stop();
    this.status.starting();
    if (installFirst) {
      await this.environment.install();
    }
    this.client = await launch((command, args) => this.connect(command, args), this.environment, this.log);
  }

  private async connect(command: string, args: string[]): Promise<Connection> {
    this.log.info(`Starting ${command}`);
    const client = new Connection(command, args, this.log, () => this.preferences());
    client.onNotification("includemap/status", (status: Status) => this.status.show(status));
    client.onNotification("includemap/graphChanged", () => this.changed.fire());
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Stopped && client === this.client) {
        this.stopped("The server has stopped. The log may say why.");
      }
    });
    await client.start();
    return client;
  }

  private stopped(cause: string): void {
    this.status.stopped(cause);
    this.changed.fire();
  }

  private fail(error: unknown): void {
    this.unreported =
      error instanceof StartError
        ? error
        : new StartError(`${causeOf(error)}.`, { setting: "includemap.serverPath" });
    this.log.error(this.unreported.message);
    this.stopped(this.unreported.message);
  }

  private report(): void {
    if (this.unreported) {
      void showStartError(this.unreported, () => this.restart(true));
    }
    this.unreported = undefined;
  }
}
