// The private environment, made from the wheel inside the extension.

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { named, onPath, run, WINDOWS } from "./programs";
import { causeOf } from "./text";

const PROBE_SECONDS = 8;
const INSTALL_SECONDS = 600;
const PYTHONS = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const VERSION_CHECK =
  "import sys; sys.exit(sys.version_info < (3, 11) and 'it is Python ' + sys.version[:6])";

export class PrivateEnvironment {
  private readonly folder: string;
  private readonly receipt: string;
  readonly python: string;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.folder = path.join(context.globalStorageUri.fsPath, "server");
    this.receipt = path.join(this.folder, "wheel.sha256");
    this.python = path.join(this.folder, WINDOWS ? "Scripts/python.exe" : "bin/python");
  }

  /** "outdated" if the extension was updated, or the Python behind the environment removed. */
  async state(): Promise<"absent" | "outdated" | "current"> {
    if (!existsSync(this.receipt)) {
      return "absent";
    }
    const same = (await readFile(this.receipt, "utf8")) === (await this.wheel()).digest;
    return same && existsSync(this.python) ? "current" : "outdated";
  }

  async install(): Promise<void> {
    const options = {
      location: vscode.ProgressLocation.Notification,
      title: "includemap",
      cancellable: true,
    };
    await vscode.window.withProgress(options, async (progress, cancel) => {
      const abort = new AbortController();
      cancel.onCancellationRequested(() => abort.abort());
      const step = async (message: string, program: string, ...args: string[]) => {
        progress.report({ message });
        this.log.info(`${message} (${program})`);
        await run(program, args, INSTALL_SECONDS, abort.signal);
      };
      const wheel = await this.wheel();
      const chosen = vscode.workspace.getConfiguration("includemap").get("pythonPath", "");
      const uv = chosen ? undefined : onPath("uv")[0];
      const python = uv ? "" : await this.findPython(chosen);
      await rm(this.folder, { recursive: true, force: true });
      await mkdir(path.dirname(this.folder), { recursive: true });
      const [creating, installing] = ["Creating a private environment", "Installing the server"];
      if (uv) {
        await step(creating, uv, "venv", "--no-project", "--python", ">=3.11", this.folder);
        await step(
          installing,
          uv,
          "pip",
          "install",
          "--compile-bytecode",
          "--python",
          this.python,
          wheel.file,
        );
      } else {
        await step(creating, python, "-I", "-m", "venv", this.folder);
        await step(installing, this.python, "-I", "-m", "pip", "install", "--quiet", wheel.file);
      }
      await writeFile(this.receipt, wheel.digest);
    });
  }

  private async wheel(): Promise<{ file: string; digest: string }> {
    const folder = this.context.asAbsolutePath("wheel");
    const file = path.join(folder, (await readdir(folder)).find((name) => name.endsWith(".whl")) ?? "");
    return {
      file,
      digest: createHash("sha256")
        .update(await readFile(file))
        .digest("hex"),
    };
  }

  private async findPython(chosen: string): Promise<string> {
    const refusals: string[] = [];
    for (const python of chosen ? [named(chosen) ?? chosen] : new Set(PYTHONS.flatMap(onPath))) {
      try {
        await run(python, ["-I", "-c", VERSION_CHECK], PROBE_SECONDS);
        return python;
      } catch (error) {
        refusals.push(`${python}: ${causeOf(error)}`);
      }
    }
    throw new Error(`found no Python 3.11 or later (${refusals.slice(0, 3).join("; ") || "none on PATH"})`);
  }
}
