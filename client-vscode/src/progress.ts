// Long work of the server's, shown in a notification that can cancel it.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { WorkDoneProgress } from "vscode-languageclient/node";
import { Server } from "./server";
import { withoutLinks } from "./text";

/** Resolves to nothing if the work failed because it was cancelled. */
export async function withServerProgress<Result>(
  server: Server,
  title: string,
  work: (workDoneToken: string, cancel: vscode.CancellationToken) => Promise<Result>,
): Promise<Result | undefined> {
  const client = await server.running();
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: withoutLinks(title),
    cancellable: true,
  };
  return vscode.window.withProgress(options, async (progress, cancel) => {
    const workDoneToken = randomUUID();
    let shown = 0;
    const listening = client.onProgress(WorkDoneProgress.type, workDoneToken, (report) => {
      if (report.kind === "report") {
        progress.report({ message: report.message, increment: (report.percentage ?? shown) - shown });
        shown = report.percentage ?? shown;
      }
    });
    try {
      return await work(workDoneToken, cancel);
    } catch (error) {
      if (cancel.isCancellationRequested) {
        return undefined;
      }
      throw error;
    } finally {
      listening.dispose();
    }
  });
}
