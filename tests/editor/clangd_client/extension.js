const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

exports.activate = async (context) => {
  const settings = workspace.getConfiguration("clangd");
  const languageClient = new LanguageClient(
    "Clang Language Server",
    { command: settings.get("path"), args: settings.get("arguments") },
    { documentSelector: [{ scheme: "file", language: "cpp" }] },
  );
  context.subscriptions.push(languageClient);
  await languageClient.start();
  return { getApi: () => ({ languageClient }) };
};
