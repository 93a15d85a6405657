// Joins the architecture view, which `includemap report` shows too, to its panel.

import { ArchitectureView } from "../../server/includemap/web/architecture.js";
import type { FromArchitecturePage, ToArchitecturePage } from "../src/protocol";

const vscode = acquireVsCodeApi();
const send = (message: FromArchitecturePage) => vscode.postMessage(message);
const view = new ArchitectureView(document.body, send);

window.addEventListener("message", ({ data }: MessageEvent<ToArchitecturePage>) => view.show(data));
send({ kind: "ready" });
