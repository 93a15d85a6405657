// Beside clangd, leaves out what clangd already says. It goes by what clangd shows for each line, and not by
// whether clangd is installed, since its settings and its limits leave many lines out.

import * as vscode from "vscode";
import { BaseLanguageClient, HoverRequest, Middleware } from "vscode-languageclient/node";

const CLANGD = "llvm-vs-code-extensions.vscode-clangd";
const HOVER_WAIT_MS = 150; // clangd answers nothing while it parses, and our hover must not wait for that

const USES = /^Uses .*?(?:\. (?=Only by pointer)|$)/m; // the sentence of our hover

// For each of our codes, those of clangd, its compiler and clang-tidy that say the same.
const SAME: Record<string, RegExp | undefined> = {
  "unused-include": /^(unused-includes|misc-include-cleaner)$/,
  "indirect-include": /^(missing-includes|misc-include-cleaner)$/,
  "missing-include": /^pp_file_not_found/,
  "duplicate-include": /^readability-duplicate-include$/,
  "include-case": /^-Wnonportable-include-path$/,
  "include-cycle": /^misc-header-include-cycle$/,
  "guard-mismatch": /^-Wheader-guard$/,
};
// Where clangd has a fix of its own for these, ours makes the same edit.
const SAME_FIX = /^(unused-include|indirect-include|duplicate-include|include-case)$/;

interface ClangdExtension {
  getApi(version: 1): { languageClient?: BaseLanguageClient };
}

export class BesideClangd implements vscode.Disposable {
  private readonly files = new Map<string, { all: vscode.Diagnostic[]; shown: vscode.Diagnostic[] }>();
  private publish?: (uri: vscode.Uri, diagnostics: vscode.Diagnostic[]) => void;
  private readonly listener = vscode.languages.onDidChangeDiagnostics(({ uris }) =>
    uris.forEach((uri) => this.update(uri)),
  );

  readonly handleDiagnostics: NonNullable<Middleware["handleDiagnostics"]> = (uri, all, next) => {
    const shown = withoutRepeats(uri, all);
    this.publish = next;
    if (all.length) {
      this.files.set(String(uri), { all, shown });
    } else {
      this.files.delete(String(uri));
    }
    next(uri, shown);
  };

  /** Drops the diagnostics of a server that has stopped. */
  forget(): void {
    this.files.clear();
  }

  dispose(): void {
    this.listener.dispose();
  }

  private update(uri: vscode.Uri): void {
    const file = this.files.get(String(uri));
    const shown = file ? withoutRepeats(uri, file.all) : [];
    if (file && (shown.length !== file.shown.length || shown.some((one, at) => one !== file.shown[at]))) {
      file.shown = shown;
      this.publish?.(uri, shown);
    }
  }
}

/** Try to Remove This Include stays: clangd's removal does not look at the files that include this one. */
export const provideCodeActions: Middleware["provideCodeActions"] = async (
  file,
  range,
  context,
  token,
  next,
) => {
  const actions = await next(file, range, context, token);
  return actions?.filter((action) => {
    const [fixed] = (action instanceof vscode.CodeAction && action.diagnostics) || [];
    if (!fixed || withoutRepeats(file.uri, [fixed]).length) {
      return true;
    }
    const isPreferred = action instanceof vscode.CodeAction && action.isPreferred;
    return !action.title.startsWith("Silence ") && !(isPreferred && SAME_FIX.test(codeOf(fixed)));
  });
};

/** clangd's hover on an include lists the names that it provides, or shows its warning that none is used. */
export const provideHover: Middleware["provideHover"] = async (document, position, token, next) => {
  const hover = await next(document, position, token);
  const [text] = hover?.contents ?? [];
  if (!(text instanceof vscode.MarkdownString) || !USES.test(text.value)) {
    return hover;
  }
  const isUnused = (one: vscode.Diagnostic) =>
    one.range.start.line === position.line && codeOf(one) === "unused-includes";
  const late = new Promise<boolean>((resolve) => setTimeout(resolve, HOVER_WAIT_MS, false));
  const isRepeat = /^Uses nothing/m.test(text.value)
    ? vscode.languages.getDiagnostics(document.uri).some(isUnused)
    : await Promise.race([clangdListsNames(document, position).catch(() => false), late]);
  text.value = isRepeat ? text.value.replace(USES, "") : text.value;
  return hover;
};

async function clangdListsNames(document: vscode.TextDocument, position: vscode.Position): Promise<boolean> {
  const extension = vscode.extensions.getExtension<ClangdExtension>(CLANGD);
  const client = extension?.isActive ? extension.exports.getApi(1).languageClient : undefined;
  if (!client || !vscode.workspace.getConfiguration("clangd").get("enableHover", true)) {
    return false;
  }
  const params = client.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
  // By name, since clangd's extension has its own copy of the protocol's types.
  const hover = await client.sendRequest<{ contents: { value?: string } } | null>(
    HoverRequest.method,
    params,
  );
  return /^provides /m.test(hover?.contents.value ?? "");
}

function withoutRepeats(uri: vscode.Uri, ours: vscode.Diagnostic[]): vscode.Diagnostic[] {
  const theirs = vscode.languages.getDiagnostics(uri).filter((one) => one.source?.startsWith("clang"));
  return ours.filter((one) => !theirs.some((other) => repeats(one, other)));
}

function repeats(ours: vscode.Diagnostic, theirs: vscode.Diagnostic): boolean {
  // One line may use the names of several headers. clang-tidy's range of a duplicate begins on the line above.
  const isThere =
    codeOf(ours) === "indirect-include"
      ? ours.range.intersection(theirs.range) !== undefined
      : ours.range.start.line === theirs.range.end.line;
  return isThere && !!SAME[codeOf(ours)]?.test(codeOf(theirs));
}

function codeOf({ code }: vscode.Diagnostic): string {
  return String(typeof code === "object" ? code.value : code);
}
