// What each includer takes from a header. That needs every includer parsed, so lists are shown first and filled in later.

import { Site } from "./protocol";
import { Server } from "./server";

const BATCH = 25; // sites in one request, so that the first rows are filled in soon
const MOST_SITES = 500;
const MOST_NAMES = 4;

/** Gives the text for the sites, a few at a time and in order. It is empty where names cannot tell. */
export async function* usesOf(server: Server, sites: Site[]): AsyncGenerator<[Site, string][]> {
  const known = sites.filter((site) => site.line).slice(0, MOST_SITES);
  for (let at = 0; at < known.length; at += BATCH) {
    const batch = known.slice(at, at + BATCH);
    const places = batch.map(({ file, line }) => ({ file: file.id, line: line ?? 0 }));
    const answers = await server.ask("uses", { sites: places }).catch(() => []);
    yield batch.map((site, row) => [site, describe(answers[row])]);
  }
}

function describe(names?: string[] | null): string {
  if (!names) {
    return "";
  }
  const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : "";
  return `uses ${names.slice(0, MOST_NAMES).join(", ") || "nothing"}${more}`;
}
