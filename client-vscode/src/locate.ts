// Which server to start: the setting, then PATH, then the private environment.

import * as vscode from "vscode";
import { PrivateEnvironment } from "./install";
import { named, onPath, run } from "./programs";
import { causeOf } from "./text";

const PROBE_SECONDS = 15;

export interface Launch {
  command: string;
  args: string[];
}

export class LaunchError extends Error {
  constructor(
    cause: string,
    readonly setting: string,
  ) {
    super(`${cause}. Mend it with the setting ${setting}.`);
  }
}

/** Undefined if there is no server yet. */
export async function locate(environment: PrivateEnvironment): Promise<Launch | undefined> {
  const chosen = vscode.workspace.getConfiguration("includemap").get("serverPath", "").trim();
  const command = chosen ? named(chosen) : onPath("includemap")[0];
  if (command) {
    // A program that hangs or is broken would otherwise leave the status spinning for ever.
    await run(command, ["--version"], PROBE_SECONDS).catch((error: unknown) => {
      throw new LaunchError(`${command} does not run: ${causeOf(error)}`, "includemap.serverPath");
    });
    return { command, args: ["serve"] };
  }
  if (chosen) {
    throw new LaunchError(`There is no program at ${chosen}`, "includemap.serverPath");
  }
  const state = await environment.state();
  if (state === "outdated") {
    await install(environment);
  }
  // -I keeps the workspace and PYTHONPATH from shadowing the server's modules.
  return state === "absent"
    ? undefined
    : { command: environment.python, args: ["-I", "-m", "includemap", "serve"] };
}

export async function install(environment: PrivateEnvironment): Promise<void> {
  await environment.install().catch((error: unknown) => {
    throw new LaunchError(`The server was not installed: ${causeOf(error)}`, "includemap.pythonPath");
  });
}
