"""A file that is being read, and how includes are found from it."""

from dataclasses import dataclass

from includemap.preprocess.header_search import Found, Lookup, Search
from includemap.preprocess.steps import Include, Outline


@dataclass(slots=True)
class Place:
    index: int  # among the unit's files
    found: Found
    outline: Outline
    system: bool
    search: Search
    beside: Lookup
    includer: "Place | None"
    depth: int
    # cl and clang-cl also look for a quoted name beside each file that led here.
    looks_outwards: bool
    resume: int | None = None  # where its #include_next goes on in the search; None to act as #include
    lines: int = 0  # of code, so far in this entry

    def find(self, include: Include) -> Found | None:
        name = include.name
        if include.is_next and self.resume is not None:
            return self.search.starting_at(self.resume, name)
        if not include.quoted:
            return self.search.angled[name]
        return self.beside[name] or (self.looks_outwards and self._outwards(name)) or self.search.quoted[name]

    def is_within(self, index: int) -> bool:
        """Whether that file is this one, or led here."""
        place: Place | None = self
        while place and place.index != index:
            place = place.includer
        return place is not None

    def _outwards(self, name: str) -> Found | None:
        place = self.includer
        while place and not place.beside[name]:
            place = place.includer
        return place.beside[name] if place else None
