"""The macros that some file undefines. Whatever rests on one of those may differ each time that it is read."""

from includemap.index.snapshot import Index


def is_ever_undefined(index: Index, macro: str) -> bool:
    return macro in index.memo(_undefined)


def _undefined(index: Index) -> set[str]:
    return {macro for scan in index.scans.values() for macro in scan.undefs}
