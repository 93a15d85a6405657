// Writes ../build/includemap.vsix. With a platform, writes the one for it, with the program in ../build/program.
import { cp, readFile, rm, writeFile } from "node:fs/promises";
import process from "node:process";
import { createVSIX } from "@vscode/vsce";

const [target] = process.argv.slice(2);
const stage = `../build/vsix-${target ?? "universal"}`;

await rm(stage, { recursive: true, force: true });
for (const part of ["package.json", "dist", "media", "wheel"]) {
  await cp(part, `${stage}/${part}`, { recursive: true });
}
await cp("../docs/images", `${stage}/images`, { recursive: true });
if (target) {
  await cp("../build/program/includemap", `${stage}/program`, { recursive: true });
}
await writeFile(`${stage}/.vscodeignore`, "media/icon.svg\nmedia/*.css\n");

// A marketplace loads a README's pictures only from the web, and VS Code's own page of an extension too.
const base = process.env.INCLUDEMAP_IMAGES_URL;
const readme = await readFile("README.md", "utf8");
await writeFile(
  `${stage}/README.md`,
  readme.replace(/!(\[.*?\])\(\.\.\/docs\/images\/(.*?)\)/g, base ? `!$1(${base}/$2)` : ""),
);

await createVSIX({
  cwd: stage,
  packagePath: `../build/includemap${target ? `-${target}` : ""}.vsix`,
  target,
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
