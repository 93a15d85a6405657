"""All that linking works out from the inputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from includemap.graph.include_graph import IncludeGraph
from includemap.resolve.resolution import Resolution
from includemap.scan.directives import Request

Resolutions = Mapping[Request, Resolution]  # of one file: its directives, and then its forced includes


@dataclass(frozen=True)
class Derived:
    resolutions: Mapping[str, Resolutions] = field(default_factory=dict)
    graph: IncludeGraph = field(default_factory=IncludeGraph)
    on_demand: frozenset[str] = frozenset()  # indexed only because they are included
    outside: frozenset[str] = frozenset()  # the indexed files whose origin is outside
    looking_outside: frozenset[str] = frozenset()  # files with an include that an outside folder gives
    builds: Mapping[str, int] = field(default_factory=dict)  # those that reach each file
    flows: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # includer → target → builds
    guards: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # macro → headers
    # Every name, in lower case, that any spelling has had since the index was last made anew.
    spelled_names: frozenset[str] = frozenset()
