// The private environment, made from the wheel inside the extension.
//
// Each install makes a folder of its own, and writes the wheel's digest into it last. So no window ever sees half an
// environment, or loses the one that it runs from, and none has to wait for a lock.

import { createHash } from "node:crypto";
import { mkdir, mkdtemp, readdir, readFile, rm, stat, utimes, writeFile } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { StartError } from "./startError";
import { named, onPath, pythonOf, run, RunError, WINDOWS } from "./programs";
import { causeOf } from "./text";

const PROBE_SECONDS = 8;
const INSTALL_SECONDS = 600;
const KEEP_UNUSED_MS = 7 * 24 * 3600 * 1000;
const DIGEST_FILE = "wheel.sha256";
// On Windows, `py` knows the Pythons for which lxml has wheels. MSYS2's is not one of them.
const PYTHONS = [
  ...(WINDOWS ? ["py"] : []),
  "python3",
  "python",
  ...[14, 13, 12, 11].map((n) => `python3.${n}`),
];
const VERSION_CHECK =
  "import sys; sys.exit(sys.version_info < (3, 11) and 'it is Python ' + sys.version[:6])";
const UNREACHABLE = /connection (broken|refused|error)|(dns|connect) error|timed out|error sending request/i;

type Step = (message: string, program: string, args: string[]) => Promise<void>;

export class PrivateEnvironment {
  private readonly home: string;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.home = context.globalStorageUri.fsPath;
  }

  /** The Python of the newest install of this release. After an update, it installs again without asking. */
  async python(): Promise<string | undefined> {
    const [{ digest }, installs] = [await this.wheel(), await this.installs()];
    const current = installs.find(({ builtFrom }) => builtFrom === digest);
    if (!current) {
      return installs.some(({ builtFrom }) => builtFrom) ? this.install() : undefined;
    }
    await utimes(current.folder, new Date(), new Date());
    const unused = installs.filter((one) => one !== current && Date.now() - one.used > KEEP_UNUSED_MS);
    unused.forEach(({ folder }) => void remove(folder));
    return pythonOf(current.folder);
  }

  /** Resolves to the new environment's Python. */
  async install(): Promise<string> {
    const options = {
      location: vscode.ProgressLocation.Notification,
      title: "includemap",
      cancellable: true,
    };
    await mkdir(this.home, { recursive: true });
    const folder = await mkdtemp(path.join(this.home, "server-"));
    return vscode.window.withProgress(options, async (progress, cancel) => {
      const abort = new AbortController();
      cancel.onCancellationRequested(() => abort.abort());
      try {
        await this.fill(folder, async (message, program, args) => {
          progress.report({ message });
          this.log.info(`${message} (${program})`);
          await run(program, args, INSTALL_SECONDS, abort.signal);
        });
        return pythonOf(folder);
      } catch (error) {
        await remove(folder);
        throw abort.signal.aborted ? new StartError("The install was cancelled.") : this.explained(error);
      }
    });
  }

  private async fill(folder: string, step: Step): Promise<void> {
    const wheel = await this.wheel();
    const chosen = vscode.workspace.getConfiguration("includemap").get("pythonPath", "");
    const uv = chosen ? undefined : onPath("uv")[0];
    const [creating, installing] = ["Creating a private environment", "Installing the server"];
    if (uv) {
      await step(creating, uv, ["venv", "--no-project", "--python", ">=3.11", folder]);
      await step(installing, uv, [
        "pip",
        "install",
        "--compile-bytecode",
        "-p",
        pythonOf(folder),
        wheel.file,
      ]);
    } else {
      await step(creating, await findPython(chosen), ["-I", "-m", "venv", folder]);
      await step(installing, pythonOf(folder), ["-I", "-m", "pip", "install", "--quiet", wheel.file]);
    }
    await writeFile(path.join(folder, DIGEST_FILE), wheel.digest);
  }

  private explained(error: unknown): unknown {
    if (!(error instanceof RunError)) {
      return error;
    }
    this.log.error(error.output);
    const cause = UNREACHABLE.test(error.output)
      ? "the Python package index cannot be reached"
      : error.message;
    return new StartError(`The server was not installed: ${cause}.`, { install: "Try Again" });
  }

  /** The last used first. `builtFrom` is empty while an install is under way, or if it was interrupted. */
  private async installs(): Promise<{ folder: string; builtFrom: string; used: number }[]> {
    const names = (await readdir(this.home).catch(() => [])).filter((name) => name.startsWith("server"));
    const found = names.map(async (name) => {
      const folder = path.join(this.home, name);
      const builtFrom = await readFile(path.join(folder, DIGEST_FILE), "utf8").catch(() => "");
      return { folder, builtFrom, used: (await stat(folder).catch(() => undefined))?.mtimeMs ?? 0 };
    });
    return (await Promise.all(found)).sort((a, b) => b.used - a.used);
  }

  private async wheel(): Promise<{ file: string; digest: string }> {
    const folder = this.context.asAbsolutePath("wheel");
    const file = path.join(folder, (await readdir(folder)).find((name) => name.endsWith(".whl")) ?? "");
    const bytes = await readFile(file);
    return { file, digest: createHash("sha256").update(bytes).digest("hex") };
  }
}

/** Windows refuses while a program in the folder runs. A later start tries again. */
async function remove(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch(() => undefined);
}

async function findPython(chosen: string): Promise<string> {
  const failures: string[] = [];
  for (const python of chosen ? [named(chosen) ?? chosen] : new Set(PYTHONS.flatMap(onPath))) {
    try {
      await run(python, ["-I", "-c", VERSION_CHECK], PROBE_SECONDS);
      return python;
    } catch (error) {
      failures.push(`${python}: ${causeOf(error)}`);
    }
  }
  const why = failures.slice(0, 3).join("; ") || "none on PATH";
  throw new StartError(`Found no Python 3.11 or later (${why}).`, { setting: "includemap.pythonPath" });
}
