// Finding and running programs. Never through a shell, and never from the workspace.

import { execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";

export const WINDOWS = process.platform === "win32";

export function isProgram(file: string): boolean {
  try {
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
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.join(folder, WINDOWS ? `${name}.exe` : name))
    .filter(isProgram);
}

/** The program that a setting names, by its path or by its name on PATH. */
export function named(setting: string): string | undefined {
  const file = setting.replace(/^~(?=[/\\])/, homedir());
  return path.isAbsolute(file) ? [file].find(isProgram) : /[/\\]/.test(file) ? undefined : onPath(file)[0];
}

/** Resolves to the output, or rejects with the last thing that the program said. */
export function run(program: string, args: string[], seconds: number, signal?: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { cwd: homedir(), timeout: seconds * 1000, killSignal: "SIGKILL" as const, signal };
    execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) {
        return resolve(stdout);
      }
      const said = (stderr.trim() || stdout.trim()).split("\n").slice(-3).join(" ").trim();
      reject(new Error(error.killed ? `no answer within ${seconds} seconds` : said || error.message));
    });
  });
}
