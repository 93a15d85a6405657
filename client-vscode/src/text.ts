// Workspace text must stay text wherever VS Code would read markup in it.

/** For lists and the status bar, where `$(name)` is an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

/** For notifications and input prompts, where `[words](target)` is a link. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en-US")} ${noun}${number === 1 ? "" : "s"}`;
}

export function percent(share: number): string {
  const digits = share >= 0.1 ? 0 : share >= 0.001 ? 1 : 2;
  return share < 0.0001 ? "under 0.01%" : `${(100 * share).toFixed(digits)}%`;
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
