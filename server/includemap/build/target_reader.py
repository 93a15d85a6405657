"""Reads the targets of a build folder from what CMake or Meson has written there. It runs nothing."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from includemap.build.interface_libraries import read_interfaces
from includemap.build.steps import Action, Locate, Step, make_steps, ninja_steps
from includemap.build.targets import UNLINKED, BuildSystem, BuildTargets, Target, TargetKind
from includemap.vfs import limits
from includemap.vfs.file_source import FileSource, UnreadableError
from includemap.vfs.messages import Problem
from includemap.vfs.paths import folder_of, is_absolute, is_under, join, name_of, slashed

CMAKE_CACHE = "CMakeCache.txt"
MESON_INFO = "meson-info/meson-info.json"
# What reading a file of the wrong shape raises, as one that is half written may be.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

_CACHE_ENTRY = re.compile(r"(?m)^CMAKE_(CACHEFILE_DIR|HOME_DIRECTORY|GENERATOR):INTERNAL=([^\r\n]*)")
_SOURCE_FOLDER = re.compile(r"# Install script for directory: ([^\r\n]+)")
_MAKEFILE_DEPENDS = re.compile(r'set\(CMAKE_MAKEFILE_DEPENDS((?:\s+"[^"]*")*)')
_MESON_KINDS = {kind.value: kind for kind in TargetKind} | {"shared module": TargetKind.MODULE_LIBRARY}


def is_build_folder(source: FileSource, folder: str) -> bool:
    return source.is_file(f"{folder}/{CMAKE_CACHE}") or source.is_file(f"{folder}/{MESON_INFO}")


def read_targets(source: FileSource, folder: str) -> BuildTargets | None:
    """`folder` is a real path. None if neither CMake nor Meson has configured it.

    A build that cannot be read has a problem, and no targets.
    """
    if not is_build_folder(source, folder):
        return None
    is_meson = source.is_file(f"{folder}/{MESON_INFO}")
    try:
        build = _meson_build(source, folder) if is_meson else _cmake_build(source, folder)
        return replace(build, interfaces=read_interfaces(source, build.build_files, build.source_folder))
    except UnreadableError as error:
        cause = str(error)
    except MALFORMED:
        cause = "a generated file is malformed"
    problem = Problem(folder, f"its targets were not read: {cause}. Configure the build again")
    system = BuildSystem.MESON if is_meson else BuildSystem.CMAKE
    return BuildTargets(system, folder, "", problems=(problem,))


def read_json(source: FileSource, path: str) -> Any:
    return json.loads(source.read(path, limits.DATABASE_BYTES))


def _locator(source: FileSource, folder: str, written_folder: str, written_source: str) -> Locate:
    """Resolves only the links in the two top folders, since there may be a hundred thousand paths."""
    tops = [(one, source.real_path(one)) for one in map(slashed, (written_folder, written_source))]
    if tops[0][1] != folder:
        raise UnreadableError(f"it was configured at {written_folder}")

    @cache
    def locate(written: str) -> str:
        written = slashed(written)
        if is_absolute(written):
            for top, real in tops:
                if is_under(written, top):
                    return join(folder, real + written[len(top) :])
        return join(folder, written)

    return locate


def _cmake_build(source: FileSource, folder: str) -> BuildTargets:
    entries = dict(_CACHE_ENTRY.findall(source.read(f"{folder}/{CMAKE_CACHE}", limits.DATABASE_BYTES)))
    locate = _locator(source, folder, entries["CACHEFILE_DIR"], entries["HOME_DIRECTORY"])
    build = BuildTargets(BuildSystem.CMAKE, folder, locate(entries["HOME_DIRECTORY"]))
    reply, replied = _file_api_reply(source, build, locate)
    ninja, make = f"{folder}/build.ninja", f"{folder}/CMakeFiles/Makefile.cmake"
    if "Ninja" in entries["GENERATOR"] and source.is_file(ninja):
        generated, (steps, kinds) = ninja, ninja_steps(source, folder, locate)
    elif "Make" in entries["GENERATOR"] and source.is_file(make):
        generated, (steps, kinds) = make, make_steps(source, folder, locate)
        for paths in _MAKEFILE_DEPENDS.findall(source.read(make, limits.DATABASE_BYTES)):
            steps.append(Step(Action.CONFIGURE, [make], list(map(locate, paths.split('"')[1::2])), []))
    elif reply:
        return _from_reply(replace(build, generated_file=reply), replied)
    else:
        return build
    folders = _source_folders(source, build, locate, kinds)
    headers = {name: one.headers for name, one in replied.items()}
    targets = [
        Target(name, kind, folders.get(name, build.source_folder), headers=headers.get(name, ()))
        for name, kind in kinds.items()
    ]
    return _with_steps(source, replace(build, generated_file=generated), targets, steps)


def _source_folders(
    source: FileSource, build: BuildTargets, locate: Locate, names: Iterable[str]
) -> dict[str, str]:
    @cache
    def source_folder(binary_folder: str) -> str:
        with suppress(UnreadableError):
            script = source.read(f"{binary_folder}/cmake_install.cmake", limits.SETTINGS_BYTES)
            if said := _SOURCE_FOLDER.match(script):
                return locate(said[1])
        return build.source_folder + binary_folder.removeprefix(build.folder)

    folders = binary_folders(source, build.folder)
    return {name: source_folder(locate(folders[name])) for name in names if name in folders}


def binary_folders(source: FileSource, folder: str) -> dict[str, str]:
    """For each target of a CMake build, the folder that mirrors that of its CMakeLists.txt, as written."""
    try:
        lines = source.read(f"{folder}/CMakeFiles/TargetDirectories.txt", limits.DATABASE_BYTES).splitlines()
    except UnreadableError:
        return {}
    return {name_of(line).removesuffix(".dir"): folder_of(folder_of(line)) for line in lines}


def _file_api_reply(source: FileSource, build: BuildTargets, locate: Locate) -> tuple[str, dict[str, Target]]:
    """The reply's index, and its targets. There is none unless a tool such as an IDE has asked for it."""
    folder = f"{build.folder}/.cmake/api/v1/reply"
    indexes = [f"{folder}/{name}" for name in source.entries(folder).files if name.startswith("index-")]
    with suppress(UnreadableError, *MALFORMED):
        objects = read_json(source, indexes[-1])["objects"]
        models = [one for one in objects if (one["kind"], one["version"]["major"]) == ("codemodel", 2)]
        listed = read_json(source, f"{folder}/{models[0]['jsonFile']}")["configurations"][0]["targets"]
        by_id = {one["id"]: read_json(source, f"{folder}/{one['jsonFile']}") for one in listed}
        return indexes[-1], {
            one["name"]: _replied_target(source, build, locate, one, by_id)
            for one in by_id.values()
            if one["type"] in TargetKind.__members__
        }
    return "", {}


def _replied_target(
    source: FileSource, build: BuildTargets, locate: Locate, target: Any, by_id: Mapping[str, Any]
) -> Target:
    units: list[str] = []
    headers: list[str] = []
    for one in target.get("sources", ()):
        path = locate(join(build.source_folder, one["path"]))
        if "compileGroupIndex" in one:
            units.append(source.real_path(path))
        elif not one.get("isGenerated"):
            headers.append(path)
    ids = [one["id"] for one in target.get("dependencies", ())]
    for one in ids:  # through custom targets
        if by_id[one]["type"] not in TargetKind.__members__:
            ids += [other["id"] for other in by_id[one].get("dependencies", ()) if other["id"] not in ids]
    kind = TargetKind[target["type"]]
    artifacts = () if kind is TargetKind.OBJECT_LIBRARY else target.get("artifacts", ())
    return Target(
        target["name"],
        kind,
        locate(join(build.source_folder, target["paths"]["source"])),
        tuple(units),
        headers=tuple(headers),
        outputs=tuple(locate(one["path"]) for one in artifacts),
        depends_on=tuple(
            sorted(by_id[one]["name"] for one in ids if by_id[one]["type"] in TargetKind.__members__)
        ),
    )


def _from_reply(build: BuildTargets, replied: Mapping[str, Target]) -> BuildTargets:
    """The reply has no custom commands, so a target is taken to be made from all that it could be."""
    made_of = (TargetKind.OBJECT_LIBRARY, TargetKind.EXECUTABLE)  # a program may generate its sources
    targets = {}
    for name, target in sorted(replied.items()):
        links = (
            one for one in target.depends_on if target.kind not in UNLINKED or replied[one].kind in made_of
        )
        targets[name] = target._replace(links=tuple(links))
    lists = {f"{one.folder}/CMakeLists.txt" for one in targets.values()}
    return replace(
        build, targets=targets, build_files=tuple(sorted({*lists, f"{build.source_folder}/CMakeLists.txt"}))
    )


def _meson_build(source: FileSource, folder: str) -> BuildTargets:
    folders = read_json(source, f"{folder}/{MESON_INFO}")["directories"]
    locate = _locator(source, folder, folders["build"], folders["source"])
    build = BuildTargets(BuildSystem.MESON, folder, locate(folders["source"]))
    listed = read_json(source, f"{folder}/meson-info/intro-targets.json")
    targets = list(
        _meson_targets(source, build, locate, [one for one in listed if one["type"] in _MESON_KINDS])
    )
    if not source.is_file(ninja := f"{folder}/build.ninja"):
        by_name = {one.name: one for one in sorted(targets)}
        return replace(build, targets=by_name, generated_file=f"{folder}/{MESON_INFO}", knows_links=False)
    names = {path: one.name for one in targets for path in one.outputs}

    def target_of(step: Step) -> str:
        """A target keeps its objects in a folder that is named for its output."""
        output = step.outputs[0]
        return names.get(output) or names.get(folder_of(output).removesuffix(".p"), "")

    steps = [step._replace(target=target_of(step)) for step in ninja_steps(source, folder, locate).steps]
    return _with_steps(source, replace(build, generated_file=ninja), targets, steps)


def _meson_targets(
    source: FileSource, build: BuildTargets, locate: Locate, listed: list[Any]
) -> Iterator[Target]:
    uses = Counter(one["name"] for one in listed)
    for one in listed:
        folder, name = folder_of(locate(one["defined_in"])), one["name"]
        if uses[name] > 1:
            path = folder.removeprefix(build.source_folder)[1:] or "."
            name = f"{path}/{name}:{one['type'].replace(' ', '_')}"
        files = (file for group in one["target_sources"] for file in group.get("sources", ()))
        yield Target(
            name,
            _MESON_KINDS[one["type"]],
            folder,
            tuple(source.real_path(locate(file)) for file in files),
            headers=tuple(map(locate, one.get("extra_files", ()))),
            outputs=tuple(map(locate, one["filename"])),
        )


def _with_steps(
    source: FileSource, build: BuildTargets, targets: list[Target], steps: list[Step]
) -> BuildTargets:
    by_target: defaultdict[str, list[Step]] = defaultdict(list)
    made_from: defaultdict[str, list[str]] = defaultdict(list)
    build_files: set[str] = set()
    makers = {output: step for step in steps for output in step.outputs}
    for step in steps:
        by_target[step.target].append(step)
        if step.action is Action.CONFIGURE:
            build_files.update(one for one in step.inputs if _is_of_the_project(build, one))
        elif step.action is not Action.ALIAS:
            inputs = step.inputs[1:] if step.action is Action.COMPILE else step.inputs
            for path in _through_aliases(inputs, makers):
                made_from[path] += step.outputs
    return replace(
        build,
        targets={one.name: _described(source, one, by_target[one.name], makers) for one in sorted(targets)},
        made_from={path: tuple(dict.fromkeys(outputs)) for path, outputs in made_from.items()},
        build_files=tuple(sorted(build_files)),
    )


def _through_aliases(paths: list[str], makers: Mapping[str, Step]) -> set[str]:
    found, pending = set(paths), paths.copy()
    while pending:
        if (maker := makers.get(pending.pop())) and maker.action is Action.ALIAS:
            pending += (one for one in maker.inputs if one not in found)
            found.update(maker.inputs)
    return found


def _is_of_the_project(build: BuildTargets, path: str) -> bool:
    is_apart = not is_under(build.source_folder, build.folder)
    is_generated = (
        "/CMakeFiles/" in path or name_of(path) == CMAKE_CACHE or (is_apart and is_under(path, build.folder))
    )
    return is_under(path, build.source_folder) and not is_generated


def _described(source: FileSource, target: Target, steps: list[Step], makers: Mapping[str, Step]) -> Target:
    compiles = [step for step in steps if step.action is Action.COMPILE]
    links = [step for step in steps if step.action is Action.LINK]
    linked = [output for step in links for output in step.outputs]
    symlinks = (step for step in steps if step.action is Action.OTHER and step.inputs == linked[:1])
    owners = (makers[path].target for step in links for path in step.inputs if path in makers)
    return target._replace(
        units=tuple(source.real_path(step.inputs[0]) for step in compiles),
        objects=tuple(step.outputs[0] for step in compiles),
        outputs=tuple(dict.fromkeys((*linked, *(output for step in symlinks for output in step.outputs)))),
        depends_on=tuple(sorted(_dependencies(target.name, steps, makers))),
        links=tuple(name for name in owners if name not in ("", target.name)),
    )


def _dependencies(name: str, steps: list[Step], makers: Mapping[str, Step]) -> set[str]:
    """The targets whose files the steps need, directly or through custom commands and aliases."""
    names, seen, pending = set[str](), set[str](), steps.copy()
    while pending:
        step = pending.pop()
        for path in (*step.inputs, *step.order_only):
            if path not in seen and (maker := makers.get(path)):
                seen.add(path)
                if maker.target:
                    names.add(maker.target)
                else:
                    pending.append(maker)
    return names - {name}
