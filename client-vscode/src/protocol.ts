// The server's own requests, as docs/protocol.md describes them.

export interface File {
  id: string; // a URI, or "doc:" and a path for a file that only the docs know
  path: string;
  brief: string;
  page: string | null;
  unit: boolean;
}

export interface Site {
  file: File;
  line: number | null;
  start: number;
  end: number;
  written: string;
  condition: string;
}

export type Dependent = Site & { distance: number; through: string; targets: string[] };

export interface Step extends Site {
  evidence: "sources" | "docs" | "compile_commands" | null; // null at the end of a chain
}

export interface Row {
  file: File | null;
  header?: File | null; // what the build finds outside the project
  name: string;
  site: Site | null;
  cost: string;
  detail: string;
  onCycle: boolean;
  hasChildren: boolean;
}

export type Direction = "includes" | "includers" | "both";

export interface GraphQuery {
  file: string;
  direction: Direction;
  depth: number;
  opened: string[];
}

export interface Graph {
  nodes: { id: string; label: string; folded: number; members: string[]; file: File | null }[];
  links: { from: string; to: string; onCycle: boolean; site: Site | null }[];
}

export interface Build {
  databases: { path: string; uri: string; units: number }[]; // none if the build is inferred
  alternatives: { path: string; uri: string }[];
  compilers: string[];
  problems: string[];
}

export interface DatabaseCommand {
  folder: string; // the URI of the workspace folder where it runs
  tool: string;
  words: string[]; // the program and its arguments
  isInstalled: boolean;
  database: string; // the URI of the file that it writes
}

export interface Status {
  state: "indexing" | "ready";
  files: number;
  maps: number;
  docSets: { path: string; uri: string; used: boolean; why: string; release: string; files: number }[];
  build: Build;
  skipped: number;
  errors: string[];
}

export interface Saving {
  saved: number;
  units: number;
  share?: number | null; // of the whole build, from 0 to 1
}

interface Position {
  line: number;
  character: number;
}

type Edits = Record<string, { range: { start: Position; end: Position }; newText: string }[]>; // by URI

export interface Trim {
  summary: string;
  linesBefore: number | null;
  linesAfter: number | null;
  preview: Edits;
  changes: Edits; // the same, or none if an editor would damage one of the files
  kept: { reason: string; file: string | null; line: number | null }[]; // with where the compiler objects
  remarks: string[];
  sparedPublic: boolean;
}

/** CPU seconds. `null` where there is no such build. */
export interface BuildSeconds {
  before: number | null;
  with_pch: number | null;
  with_unity: number | null;
}

export interface Speedup {
  summary: string;
  steps: {
    kind: "pch" | "unity";
    text: string;
    headers: string[];
    excluded: { path: string; reason: string }[];
  }[];
  seconds: BuildSeconds;
  edit: { path: string | null; seconds: BuildSeconds };
  targets: (BuildSeconds & { name: string })[];
  patch: string;
  advice: string[];
  files: string[]; // the URIs of those that the patch changes or creates
}

export type ToSpeedupPage = { speedup: Speedup; isApplied: boolean };
export type FromSpeedupPage = { kind: "ready" | "apply" | "discard" };

export interface ArchitectureQuery {
  inside: string[]; // the components that are opened, outermost first
  tests: boolean;
}

export interface Component {
  path: string;
  folders: string[];
  files: number;
  layer: number;
}

export interface Dependency {
  from: string;
  to: string;
  includes: number;
  cut: boolean;
  essential: boolean; // no longer path implies it
}

export interface Architecture {
  inside: string[];
  components: Component[];
  dependencies: Dependency[];
  tangles: string[][];
  files: File[]; // only if there is a single component
}

export interface Change {
  site: Site | null; // none if its file is gone
  path: string;
  text: string;
  lines?: number;
  units?: number;
  severity?: string;
  cycle?: string[];
}

export type Review = { base: string; summary: string; unknown: string[] } & Record<
  "added" | "removed" | "newFindings" | "fixedFindings" | "dependencies",
  Change[]
>;

type Nothing = Record<string, never>;

export interface Requests {
  file: [{ file: string; line?: number }, File & { written?: string; unresolved?: boolean }];
  includers: [{ file: string; line?: number }, Site[]];
  uses: [{ sites: { file: string; line: number }[] }, (string[] | null)[]];
  dependents: [{ file: string }, Dependent[]];
  hierarchy: [{ file: string; direction: Direction }, Row[]];
  reached: [{ file: string; view?: "build" }, { file: File; distance: number }[]];
  why: [{ file: string; header: string }, { chain: Step[]; entries: Site[] } | null];
  graph: [GraphQuery, Graph];
  costliest: [
    { workDoneToken: string },
    {
      measure: string;
      caveats?: string[];
      estimate?: boolean;
      headers: (Saving & { file: File })[];
      includes: (Saving & Site)[];
    },
  ];
  trim: [{ file: string; line?: number; public: boolean; workDoneToken: string }, Trim];
  stopTrim: [Nothing, null];
  confirmTrim: [Nothing, null];
  applyTrim: [Nothing, null];
  speedup: [{ targets?: string[]; workDoneToken: string }, Speedup];
  stopSpeedup: [Nothing, null];
  applySpeedup: [Nothing, null];
  architecture: [ArchitectureQuery, Architecture];
  includesBetween: [
    ArchitectureQuery & { includers: string[]; included: string[] },
    (Site & { to: string; between: [string, string]; isGuess: boolean })[],
  ];
  review: [{ folder: string; base: string; workDoneToken: string }, Review];
  databaseCommands: [Nothing, DatabaseCommand[]];
  doctor: [Nothing, { text: string }];
  status: [Nothing, Status];
  checkWorkspace: [Nothing, { findings: number }];
}

// Between the graph panel and its page.
export type ToGraphPage = { query: GraphQuery; graph: Graph };
export type FromGraphPage =
  | { kind: "ready" }
  | { kind: "query"; query: GraphQuery }
  | { kind: "open"; site: Pick<Site, "file"> & Partial<Site> }
  | { kind: "export"; svg: string };

// Between the architecture panel and its page.
export type ToArchitecturePage = { query: ArchitectureQuery; architecture: Architecture };
export type FromArchitecturePage =
  | { kind: "ready" }
  | { kind: "query"; query: ArchitectureQuery }
  | { kind: "lines"; dependencies: Dependency[] };
