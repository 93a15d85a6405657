"""Which file a C++20 module's name means, and which files import it. Only the files' own declarations can tell."""

from collections.abc import Callable, Iterable, Mapping, Set

from includemap.cpp.scan import Scan
from includemap.index.resolution import Builds, Outcome, Resolution, Via
from includemap.vfs.paths import shared_depth

Providers = Mapping[str, tuple[str, ...]]  # the files that declare each module and each partition


def updated_providers(old: Providers, changed: Set[str], scan_of: Callable[[str], Scan | None]) -> Providers:
    providers = {name: set(files).difference(changed) for name, files in old.items()}
    for file in changed:
        if (scan := scan_of(file)) and scan.module:
            providers.setdefault(scan.module, set()).add(file)
    return {name: tuple(sorted(files)) for name, files in providers.items() if files}


def resolve_module(providers: Iterable[str], importer: str, builds: Builds) -> Resolution:
    """Separate programs may each have a module of one name. A file then takes that of its build, and the nearest."""
    files = tuple(providers)
    if not files:
        return Resolution(Outcome.EXTERNAL)
    if builds.own(importer):
        files = tuple(filter(builds.own, files)) or files
    if len(files) == 1:
        return Resolution(Outcome.FOUND, Via.MODULE, files)

    def closeness(file: str) -> tuple[int, bool, bool]:
        depth = shared_depth(importer, file)
        is_beside = file.rpartition("/")[0] == importer.rpartition("/")[0]
        return depth, is_beside, bool(builds.own(file) & builds.own(importer))

    best = max(map(closeness, files))
    nearest = tuple(file for file in files if closeness(file) == best)
    if len(nearest) == 1:
        return Resolution(Outcome.FOUND, Via.GUESS, nearest)
    return Resolution(Outcome.AMBIGUOUS, Via.MODULE, candidates=nearest)
