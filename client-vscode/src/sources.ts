// Which documents the server is given.

import * as vscode from "vscode";

// For a file that is included, though its name does not say C or C++. Calling it C++ would
// bring clangd's errors on what is often half a file.
const FRAGMENT = "cpp-fragment";

export const LANGUAGES = ["c", "cpp", "cuda-cpp", "objective-c", "objective-cpp", FRAGMENT];

export const SOURCES = [
  ...LANGUAGES.map((language) => ({ scheme: "file", language })),
  // Other extensions give these a language of their own.
  { scheme: "file", pattern: "**/*.{inl,ipp,tcc,tpp,txx,icc,inc,def,S,sx}" },
];

export function isSource(document: vscode.TextDocument): boolean {
  return vscode.languages.match(SOURCES, document) > 0;
}

interface IncludeGraph {
  ask(name: "includers", params: { file: string }): Promise<unknown[]>;
  onGraphChanged: vscode.Event<void>;
}

/** Gives included plain text a language, and tells menus and keys whether the active editor has a source. */
export function recogniseSources(server: IncludeGraph): vscode.Disposable {
  const adopt = async (document: vscode.TextDocument) => {
    const isPlain = () => document.languageId === "plaintext" && document.uri.scheme === "file";
    if (isPlain() && (await server.ask("includers", { file: String(document.uri) })).length && isPlain()) {
      await vscode.languages.setTextDocumentLanguage(document, FRAGMENT);
    }
  };
  const update = () => {
    const active = vscode.window.activeTextEditor?.document;
    void vscode.commands.executeCommand("setContext", "includemap.inSource", !!active && isSource(active));
    vscode.window.visibleTextEditors.forEach(({ document }) => void adopt(document).catch(() => undefined));
  };
  update();
  return vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.workspace.onDidOpenTextDocument(update), // a change of language too
    server.onGraphChanged(update),
  );
}
