// The language client's set-up.

import * as vscode from "vscode";
import { CloseAction, LanguageClient, RevealOutputChannelOn, State } from "vscode-languageclient/node";
import { BesideClangd, provideCodeActions, provideHover } from "./clangd";
import { pageView } from "./pages";
import { renameMiddleware } from "./renames";
import { SOURCES } from "./sources";
import { extensionFile } from "./webviews";

const HOVER_COMMANDS = ["goToIncluder", "showHierarchy", "showGraph", "openDoxygenPage"];

export class Connection extends LanguageClient {
  private hasRun = false;
  private readonly besideClangd = new BesideClangd();

  constructor(command: string, args: string[], log: vscode.LogOutputChannel, preferences: () => object) {
    super(
      "includemap",
      { command, args, options: { cwd: extensionFile().fsPath } },
      {
        documentSelector: SOURCES,
        initializationOptions: preferences,
        outputChannel: log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        markdown: { isTrusted: { enabledCommands: HOVER_COMMANDS.map((name) => `includemap.${name}`) } },
        middleware: {
          handleDiagnostics: (uri, diagnostics, next) =>
            this.besideClangd.handleDiagnostics(uri, diagnostics.map(withRenderedManual), next),
          provideCodeActions,
          provideHover,
          workspace: renameMiddleware(() => this),
        },
        initializationFailedHandler: () => false,
      },
    );
    this.onDidChangeState(({ newState }) => newState === State.Stopped && this.besideClangd.forget());
    // A server that crashes is started again a few times. One that never started is not, so the next candidate is tried.
    const usual = this.createDefaultErrorHandler();
    this.clientOptions.errorHandler = {
      error: (...details) => usual.error(...details),
      closed: () => (this.hasRun ? usual.closed() : { action: CloseAction.DoNotRestart, handled: true }),
    };
  }

  override async start(): Promise<void> {
    await super.start();
    this.hasRun = true;
  }

  override async dispose(): Promise<void> {
    this.besideClangd.dispose();
    await super.dispose();
  }

  /** Only to the log: these messages speak of connections, and our own names the cause. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

function withRenderedManual(diagnostic: vscode.Diagnostic): vscode.Diagnostic {
  const { code } = diagnostic;
  if (typeof code === "object" && code.target.scheme === "file") {
    code.target = pageView(String(code.value), code.target);
  }
  return diagnostic;
}
