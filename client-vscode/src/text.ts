// Text for display. Workspace text must stay text wherever VS Code would read markup in it.

export { count, nameOf, percent } from "../../server/includemap/web/text.js";

/** For lists and the status bar, where `$(name)` is an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

/** For notifications and input prompts, where `[words](target)` is a link. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** Cuts a text to `length` characters. It keeps the place where the text departs from the most similar other. */
export function abbreviate(text: string, length: number, others: string[]): string {
  if (text.length <= length) {
    return text;
  }
  const sharedStart = (other: string) => text.split("").findIndex((letter, at) => letter !== other[at]);
  const differs = Math.max(0, ...others.map(sharedStart));
  const head = Math.ceil((length - 1) * 0.6);
  const tail = text.length - (length - 1 - head);
  // One letter of the difference says little, so the head must show a few.
  if (differs + length / 6 < head || differs >= tail) {
    return `${text.slice(0, head)}…${text.slice(tail)}`;
  }
  const start = differs - Math.floor((length - 2) / 3);
  const end = start + length - 2;
  return end >= text.length - 1 ? `…${text.slice(1 - length)}` : `…${text.slice(start, end)}…`;
}

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
