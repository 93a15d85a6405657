// Draws the result of Speed Up Build: a chart of seconds by target, the steps, and the patch.

import type { BuildSeconds, FromSpeedupPage, Speedup, ToSpeedupPage } from "../src/protocol";

type Way = keyof BuildSeconds;

const NAMES: Record<Way, string> = {
  before: "Before",
  with_pch: "Precompiled headers",
  with_unity: "Unity build",
};
const MOST_TARGETS = 12;

const vscode = acquireVsCodeApi();
const send = (kind: FromSpeedupPage["kind"]) => vscode.postMessage({ kind });

function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function button(label: string, kind: FromSpeedupPage["kind"]): HTMLElement {
  return Object.assign(element("button", kind, label), { onclick: () => send(kind) });
}

/** The rows share one scale. */
function chart(title: string, rows: (BuildSeconds & { name: string })[], ways: Way[]): HTMLElement[] {
  const longest = Math.max(0.01, ...rows.flatMap((row) => ways.map((way) => row[way] ?? 0)));
  const bars = (row: BuildSeconds) =>
    ways.flatMap((way) => {
      const seconds = row[way];
      if (seconds === null) {
        return [];
      }
      const change = Math.round(100 * (seconds / (row.before || 1) - 1));
      const said = change && row.before ? ` (${change > 0 ? "+" : "−"}${Math.abs(change)}%)` : "";
      const bar = Object.assign(element("span", `bar ${way}`), { title: NAMES[way], role: "img" });
      bar.style.width = `${(75 * seconds) / longest}%`;
      return [element("div", "line", bar, `${seconds.toFixed(1)} s${said}`)];
    });
  const cells = rows.flatMap((row) => [element("div", "name", row.name), element("div", "", ...bars(row))]);
  return [element("h2", "", title), element("div", "chart", ...cells)];
}

function charts({ steps, seconds, targets, edit }: Speedup): HTMLElement[] {
  if (seconds.before === null) {
    return [];
  }
  const ways: Way[] = ["before", ...new Set(steps.map((step) => `with_${step.kind}` as const))];
  const keys = ways.map((way) => element("span", "", element("span", `bar ${way}`), NAMES[way]));
  const rows = [{ name: "Whole build", ...seconds }, ...targets.slice(0, MOST_TARGETS)];
  const cut = targets.length > MOST_TARGETS ? `, with the ${MOST_TARGETS} costliest targets` : "";
  return [
    element("p", "legend", ...keys),
    ...chart(`CPU seconds of a clean build${cut}`, rows, ways),
    ...(edit.path ? chart("After an edit of one source", [{ name: edit.path, ...edit.seconds }], ways) : []),
  ];
}

function section(title: string, items: (Node | string)[]): HTMLElement[] {
  const list = element("ul", "", ...items.map((item) => element("li", "", item)));
  return items.length ? [element("h2", "", title), list] : [];
}

function stepItem({ text, headers, excluded }: Speedup["steps"][number]): Node | string {
  const lines = [
    ...(headers.length ? [headers.join(" ")] : []),
    ...excluded.map(({ path, reason }) => `Not ${path}: ${reason}`),
  ].map((line) => element("div", "", line));
  return lines.length ? element("details", "", element("summary", "", text), ...lines) : text;
}

function preview(patch: string): HTMLElement[] {
  const kindOf = (line: string) =>
    /^(\+\+\+|---|@@) /.test(line) ? "place" : line[0] === "+" ? "added" : "";
  const lines = patch.split(/\r?\n/).map((line) => element("div", kindOf(line), line));
  return patch ? [element("h2", "", "Patch"), element("pre", "", ...lines)] : [];
}

function show({ speedup, isApplied }: ToSpeedupPage): void {
  const actions = isApplied
    ? [element("strong", "", "Applied")]
    : [button("Apply", "apply"), button("Discard", "discard")];
  document.body.replaceChildren(
    element("header", "", element("span", "", `${speedup.summary}.`), ...(speedup.patch ? actions : [])),
    ...charts(speedup),
    ...section("Steps", speedup.steps.map(stepItem)),
    ...section(
      "Good to know",
      speedup.advice.map((sentence) => `${sentence}.`),
    ),
    ...preview(speedup.patch),
  );
}

window.addEventListener("message", ({ data }: MessageEvent<ToSpeedupPage | undefined>) => data && show(data));
send("ready");
