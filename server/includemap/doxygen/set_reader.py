"""Reads one Doxygen run, cheapest form first. A form is skipped where it could add nothing."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from includemap.doxygen.merger import merge
from includemap.doxygen.names import graph_subject, is_opaque, key_of
from includemap.doxygen.outputs import Output
from includemap.doxygen.records import Direction, DocSet, Form, FormError, Link, ParsedFile
from includemap.vfs import limits
from includemap.vfs.file_source import FileSource, Stamp, UnreadableError
from includemap.vfs.messages import Problem
from includemap.vfs.paths import name_of


class Job(NamedTuple):
    form: Form
    path: str


# Runs `read_job` on each job, in this process or in workers, and gives the results in order.
RunJobs = Callable[[Sequence[Job]], Iterable[ParsedFile]]


def read_job(source: FileSource, job: Job) -> tuple[ParsedFile, Stamp | None]:
    # Imported here, so that lxml is loaded only when there is something to read.
    from includemap.doxygen import dot_reader, map_reader, page_reader, xml_readers

    form, path = job
    reader, limit = {
        Form.MAP: (map_reader.read_map, limits.GRAPH_BYTES),
        Form.SVG: (xml_readers.read_svg, limits.GRAPH_BYTES),
        Form.DOT: (dot_reader.read_dot, limits.GRAPH_BYTES),
        Form.PAGE: (page_reader.read_page, limits.PAGE_BYTES),
        Form.XML: (xml_readers.read_xml, limits.PAGE_BYTES),
        Form.TAGS: (xml_readers.read_tags, limits.PAGE_BYTES),
    }[form]
    stamp = source.stamp(path)
    try:
        return reader(source.contents(path, limit).text, _base(path)), stamp
    except (UnreadableError, FormError) as error:
        return ParsedFile(problem=str(error)), stamp


def read_output(source: FileSource, output: Output, run: RunJobs) -> DocSet:
    parsed_files: list[tuple[Form, str, ParsedFile]] = []
    problems: list[Problem] = []

    def read(form: Form, paths: Iterable[str]) -> None:
        jobs = [Job(form, path) for path in paths]
        for (_, path), parsed in zip(jobs, run(jobs), strict=True):
            if parsed.problem:
                problems.append(Problem(path, f"skipped: {parsed.problem}"))
            elif parsed.files or parsed.graphs:
                parsed_files.append((form, path, parsed))

    def keys_with_complete_lists() -> set[str]:
        return {record.key for _, _, parsed in parsed_files for record in parsed.files if record.complete}

    files = {form: output.files.get(form, []) for form in Form}
    current = _current_keys(source, output, problems)
    pages = [path for path in files[Form.PAGE] if current is None or key_of(path) in current]
    read(Form.PAGE, (path for path in pages if not _base(path).endswith("_source")))
    complete = keys_with_complete_lists()
    read(
        Form.PAGE,
        (path for path in pages if _base(path).endswith("_source") and key_of(path) not in complete),
    )
    read(Form.MAP, files[Form.MAP])
    read(Form.XML, (path for path in files[Form.XML] if key_of(path) not in complete))
    complete = keys_with_complete_lists()
    if not complete:
        read(Form.TAGS, files[Form.TAGS])
    wanted = _graphs_worth_reading(parsed_files, complete, [*files[Form.DOT], *files[Form.SVG]])
    read(Form.DOT, (path for path in files[Form.DOT] if _base(path) in wanted))
    wanted -= {_base(path) for form, path, _ in parsed_files if form is Form.DOT}
    # Of an interactive SVG and its `_org` twin, the twin is plain Graphviz. It sorts last, and wins.
    read(Form.SVG, {_base(path): path for path in sorted(files[Form.SVG]) if _base(path) in wanted}.values())
    return merge(output, parsed_files, current, problems)


def _base(path: str) -> str:
    name = name_of(path)
    return name.removesuffix("_org.svg") if name.endswith("_org.svg") else name.rpartition(".")[0] or name


def _current_keys(source: FileSource, output: Output, problems: list[Problem]) -> set[str] | None:
    """The files of the last run, if the docs say. Doxygen never removes the pages of earlier ones."""
    if not output.file_index:
        return None
    from includemap.doxygen.page_reader import listed_keys

    try:
        return listed_keys(source.read(output.file_index, limits.PAGE_BYTES)) or None
    except (UnreadableError, FormError) as error:
        problems.append(Problem(output.file_index, f"skipped: {error}"))
        return None


def _graphs_worth_reading(
    parsed_files: list[tuple[Form, str, ParsedFile]], complete: set[str], paths: list[str]
) -> set[str]:
    """The graphs whose stated edges and labels could add to what lists and maps have given."""
    names = set(map(_base, paths))
    if not names:
        return names
    maps = {graph.name: graph for _, _, parsed in parsed_files for graph in parsed.graphs}
    mentioned = {record.key for _, _, parsed in parsed_files for record in parsed.files}
    mentioned |= {
        key_of(listed.link)
        for _, _, parsed in parsed_files
        for record in parsed.files
        for listed in record.includes
        if listed.link and isinstance(listed.link, str)
    }
    subjects = {name: graph_subject(name) for name in names}
    wanted = {
        name
        for name, (key, direction) in subjects.items()
        if (key not in complete and (direction is Direction.INCLUDES or name not in maps))
        or (name not in maps and not mentioned <= complete)
    }
    if not complete:
        wanted |= {name for name in names if is_opaque(name)}
    known = complete | {key for key, direction in subjects.values() if direction is Direction.INCLUDES}
    links = set[Link]().union(*(graph.links for graph in maps.values()))
    unknown = {link for link in links if link and isinstance(link, str) and key_of(link) not in known}
    return wanted | {name for name in names & maps.keys() if not unknown.isdisjoint(maps[name].links)}
