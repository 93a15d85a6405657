import { copyFile } from "node:fs/promises";
import { build } from "esbuild";

const shared = { bundle: true, minify: true, legalComments: "linked", outdir: "dist" };
await build({ ...shared, entryPoints: ["src/extension.ts"], platform: "node", external: ["vscode"] });
await build({
  ...shared,
  entryPoints: ["webview/architecture.ts", "webview/graph.ts", "webview/page.ts", "webview/speedup.ts"],
  platform: "browser",
});
await build({ ...shared, entryPoints: ["media/*.css"] });
await copyFile("../server/includemap/includemap.schema.json", "dist/includemap.schema.json");
