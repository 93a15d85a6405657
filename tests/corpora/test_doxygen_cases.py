"""Real output of five Doxygen versions. Its XML and .dot files are the truth, read here by other code."""

import html
import re
import shutil

import pytest

from support.projects import edges, findings, load

VERSIONS = ["1.9.1", "1.9.4", "1.9.7", "1.13.2", "1.18.0"]
FORMS = {
    "map": "html/**/*.map",
    "page": "html/**/*.*html",
    "svg": "html/**/*.svg",
    "dot": "html/**/*.dot",
    "xml": "xml/**/*.xml",
    "tags": "tags.xml",
}


def projects(doxygen_cases, version):
    cases = (line.split()[:2] for line in (doxygen_cases / "CASES.txt").read_text().splitlines()[1:])
    return {case: project for case, project in cases if (doxygen_cases / "out" / version / case).exists()}


def text_of(path):
    return path.read_text(errors="replace")


class Truth:
    def __init__(self, run):
        self.paths, listed = {}, set()
        for text in map(text_of, run.glob("xml/**/*.xml")):
            if compound := re.search(r'<compounddef id="([^"]+)" kind="file"', text):
                key = compound[1].rpartition("/")[2]
                self.paths[key] = html.unescape(re.findall(r'<location file="([^"]+)"', text)[-1])
                listed |= {(key, one) for one in re.findall(r'<includes refid="(?:[^"]*/)?([^"]+)"', text)}
        self.listed = {(self.paths[one], self.paths[other]) for one, other in listed if other in self.paths}
        self.drawn = {edge for dot in run.glob("html/**/*.dot") for edge in self._drawn(text_of(dot))}

    def _drawn(self, text):
        root = re.search(r'digraph "(.*)"', text)
        links = re.findall(r'(Node\d+) \[.*URL="\$(?:[^"]*/)?([^"]+?)(?:_source)?\.x?html"', text)
        nodes = {node: self.paths.get(html.unescape(key)) for node, key in links}
        if root and html.unescape(root[1]) in self.paths.values():
            nodes[re.search(r"Node\d+", text)[0]] = html.unescape(root[1])
            for near, far, rest in re.findall(r"(Node\d+) -> (Node\d+) (.*)", text):
                if nodes.get(near) and nodes.get(far):
                    yield (nodes[far], nodes[near]) if 'dir="back"' in rest else (nodes[near], nodes[far])


def same(edge, other):
    """A form may give less of a path than the XML does, or more."""
    return all(one.endswith(two) or two.endswith(one) for one, two in zip(edge, other, strict=True))


def unmatched(these, those):
    return {edge for edge in these if not any(same(edge, other) for other in those)}


def read_alone(run, form, folder):
    for path in run.glob(FORMS[form]):
        (folder / path.relative_to(run)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / path.relative_to(run))
    folder.mkdir(parents=True, exist_ok=True)
    return edges(load(folder))


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("form", FORMS)
def test_each_form_alone_gives_no_false_edge_and_all_that_it_states(doxygen_cases, root, version, form):
    false, lacking = {}, {}
    for case in projects(doxygen_cases, version):
        run = doxygen_cases / "out" / version / case
        truth, found = Truth(run), read_alone(run, form, root / case)
        false[case] = unmatched(found, truth.listed | truth.drawn)
        stated = {"xml": truth.listed, "dot": truth.drawn}.get(form, set())
        if form == "svg" and case == "svg":
            stated = Truth(run.parent / "base").drawn
        # Under SHORT_NAMES only a page says which way a map's edges run.
        if form == "map" and version not in ("1.9.1", "1.9.4") and case != "short":
            # A link alone cannot name a file whose name Doxygen has cut or garbled.
            stated = {edge for edge in truth.drawn if case != "uni" or not re.match("Moo|café", edge[0])}
        if form in ("page", "tags") and case in ("base", "short", "subdirs", "nodot", "names"):
            stated = {edge for edge in truth.listed if not re.search(r"\bu\.(h|cpp)", " ".join(edge))}
        lacking[case] = unmatched(stated, found)
    assert {case: some for case, some in false.items() if some} == {}
    assert {case: some for case, some in lacking.items() if some} == {}


@pytest.mark.parametrize("version", VERSIONS)
def test_beside_their_sources_the_docs_are_matched_and_never_stale(doxygen_cases, root, version):
    faults = {}
    for case, project in projects(doxygen_cases, version).items():
        shutil.copytree(doxygen_cases / "proj" / project, root / case)
        shutil.copytree(doxygen_cases / "out" / version / case, root / case / "docs")
        index = load(root / case)
        faults[case] = [
            one.message for one in findings(index) if one.code in ("stale-docs", "missing-include")
        ]
        unplaced = (file.removeprefix("doc:") for file in index.docs.files if file.startswith("doc:"))
        faults[case] += [path for path in unplaced if (root / case / path).exists()]
        faults[case] += list(index.problems())
    assert {case: some for case, some in faults.items() if some} == {}
