// Finding and running programs. Never through a shell, and never from the workspace.

import { execFile } from "node:child_process";
import { accessSync, constants, existsSync, lstatSync, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";

export const WINDOWS = process.platform === "win32";

function isProgram(file: string): boolean {
  try {
    if (WINDOWS) {
      return !lstatSync(file).isDirectory(); // the Store's aliases run, though they cannot be followed
    }
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Every program of this name on PATH. Relative entries would mean the current folder, and are left out. */
export function onPath(name: string): string[] {
  return (process.env.PATH ?? "")
    .split(path.delimiter)
    .map((folder) => folder.replace(/^"(.*)"$/, "$1"))
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.join(folder, WINDOWS ? `${name}.exe` : name))
    .filter(isProgram);
}

/** The program that a setting names, by its path or by its name on PATH. */
export function named(setting: string): string | undefined {
  const file = setting.replace(/^~(?=[/\\])/, homedir());
  return path.isAbsolute(file) ? [file].find(isProgram) : /[/\\]/.test(file) ? undefined : onPath(file)[0];
}

/** The Python of a virtual environment. On Windows, MSYS2's lays one out as on Linux. */
export function pythonOf(environment: string): string {
  const folder = WINDOWS && !existsSync(path.join(environment, "bin")) ? "Scripts" : "bin";
  return path.join(environment, folder, WINDOWS ? "python.exe" : "python");
}

/** Its message is the end of the program's output. */
export class RunError extends Error {
  constructor(
    message: string,
    readonly output: string,
  ) {
    super(message);
  }
}

export function run(program: string, args: string[], seconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const limits = { timeout: seconds * 1000, killSignal: "SIGKILL" as const, signal };
    execFile(program, args, { ...limits, cwd: homedir(), windowsHide: true }, (error, stdout, stderr) => {
      if (!error) {
        return resolve();
      }
      const output = stderr.trim() || stdout.trim();
      const lines = output.split(/\s*\n\s*/).slice(output.includes("Traceback") ? -1 : -3);
      const tail = lines.join(" ").replace(/\.$/, "") || error.message.trim();
      reject(new RunError(error.killed ? `no answer within ${seconds} seconds` : tail, output));
    }).stdin?.end();
  });
}
