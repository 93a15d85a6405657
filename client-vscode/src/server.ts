// The one language client, which serves every workspace root.

import * as vscode from "vscode";
import { LanguageClient, RevealOutputChannelOn, State } from "vscode-languageclient/node";
import { PrivateEnvironment } from "./install";
import { install, LaunchError, locate } from "./locate";
import { Requests, Status } from "./protocol";
import { StatusItem } from "./status";
import { causeOf, withoutLinks } from "./text";

export const SOURCES = [
  ...["c", "cpp", "cuda-cpp", "objective-c", "objective-cpp"].map((language) => ({
    scheme: "file",
    language,
  })),
  { scheme: "file", pattern: "**/*.{inl,ipp,tcc,tpp,txx,icc,S,sx}" },
];
const HOVER_COMMANDS = ["goToIncluder", "showHierarchy", "showGraph", "openDoxygenPage"];
const DOC_SET = "docSet";

export class Server {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onGraphChanged = this.changed.event;
  private readonly environment: PrivateEnvironment;
  private client?: LanguageClient;
  private turn = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
    private readonly status: StatusItem,
  ) {
    this.environment = new PrivateEnvironment(context, log);
  }

  /** Restarts wait for each other, so that two servers never run. */
  restart(installFirst = false): Promise<void> {
    this.turn = this.turn.then(() => this.start(installFirst)).catch((error: unknown) => this.fail(error));
    return this.turn;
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

  async running(): Promise<LanguageClient> {
    await this.turn;
    if (!this.client) {
      throw new Error("the server is not running. Click includemap in the status bar to start it.");
    }
    return this.client;
  }

  async chooseDocSet(uri: string): Promise<void> {
    await this.context.workspaceState.update(DOC_SET, uri);
    await this.sendPreferences();
  }

  async sendPreferences(): Promise<void> {
    await this.client?.sendNotification("workspace/didChangeConfiguration", { settings: this.preferences() });
  }

  private preferences(): object {
    const settings = vscode.workspace.getConfiguration("includemap");
    return { ...settings, commands: true, docSet: this.context.workspaceState.get(DOC_SET, "") };
  }

  private async start(installFirst: boolean): Promise<void> {
    await this.stop();
    this.status.starting();
    if (installFirst) {
      await install(this.environment);
    }
    const launch = await locate(this.environment);
    if (!launch) {
      return this.offerInstall();
    }
    this.log.info(`Starting ${launch.command}`);
    const client = new LanguageClient(
      "includemap",
      { ...launch, options: { cwd: this.context.extensionPath } },
      {
        documentSelector: SOURCES,
        initializationOptions: () => this.preferences(),
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        markdown: { isTrusted: { enabledCommands: HOVER_COMMANDS.map((name) => `includemap.${name}`) } },
      },
    );
    client.onNotification("includemap/status", (status: Status) => this.status.show(status));
    client.onNotification("includemap/graphChanged", () => this.changed.fire());
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Stopped && client === this.client) {
        this.status.stopped("The server has stopped. The log may say why.");
      }
    });
    await client.start();
    this.client = client;
  }

  private offerInstall(): void {
    this.status.stopped("The server is not installed.");
    const offer = "includemap needs its server. Install it into a private Python environment?";
    void vscode.window.showInformationMessage(offer, "Install").then((yes) => yes && this.restart(true));
  }

  private fail(error: unknown): void {
    const message = causeOf(error);
    this.log.error(message);
    this.status.stopped(message);
    const setting = error instanceof LaunchError ? error.setting : "includemap.serverPath";
    void vscode.window
      .showErrorMessage(withoutLinks(`includemap: ${message}`), "Open Setting")
      .then((yes) => yes && vscode.commands.executeCommand("workbench.action.openSettings", setting));
  }
}
