// Which server to start: the setting, then PATH, then the bundled program, then the private environment.

import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { PrivateEnvironment } from "./install";
import { StartError } from "./startError";
import { named, onPath, run, WINDOWS } from "./programs";
import { causeOf } from "./text";
import { extensionFile } from "./webviews";

const PROBE_SECONDS = 15;
const FIRST_START_SECONDS = 60; // a virus scanner may read all of a new program before it runs

type Connect<Client> = (command: string, args: string[]) => Promise<Client>;

/** Connects to the first server that there is, or throws a StartError. */
export async function launch<Client>(
  connect: Connect<Client>,
  environment: PrivateEnvironment,
  log: vscode.LogOutputChannel,
): Promise<Client> {
  const attempt = async (seconds: number, command: string, ...args: string[]) => {
    // A program that hangs would otherwise leave the status spinning for ever.
    await run(command, [...args, "--version"], seconds);
    return connect(command, [...args, "serve"]).catch(async (error: unknown) => {
      await run(command, [...args, "serve"], seconds); // its stderr says more than the lost connection
      throw error;
    });
  };

  const chosen = chosenProgram();
  if (chosen) {
    return attempt(PROBE_SECONDS, chosen).catch((error: unknown) => {
      throw new StartError(`${chosen} does not run: ${causeOf(error)}.`, {
        setting: "includemap.serverPath",
      });
    });
  }

  const bundled = extensionFile("program", WINDOWS ? "includemap.exe" : "includemap").fsPath;
  let cause = "The server is not installed.";
  if (existsSync(bundled)) {
    try {
      return await attempt(FIRST_START_SECONDS, bundled);
    } catch (error) {
      log.warn((cause = `The bundled server does not run here: ${causeOf(error)}.`));
    }
  }

  const python = await environment.python();
  if (!python) {
    const offer = `${cause} Install it into a private Python environment?`;
    throw new StartError(offer, { install: "Install", isOffer: true });
  }
  // -I keeps the workspace and PYTHONPATH from shadowing the server's modules.
  return attempt(FIRST_START_SECONDS, python, "-I", "-m", "includemap").catch((error: unknown) => {
    const message = `The private environment no longer works, as after an upgrade of Python: ${causeOf(error)}.`;
    throw new StartError(message, { install: "Reinstall" });
  });
}

function chosenProgram(): string | undefined {
  const setting = vscode.workspace.getConfiguration("includemap").get("serverPath", "").trim();
  const program = setting ? named(setting) : onPath("includemap")[0];
  if (setting && !program) {
    throw new StartError(`There is no program at ${setting}.`, { setting: "includemap.serverPath" });
  }
  return program;
}
