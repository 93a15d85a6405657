"""Bit sets, a memoising dict, and copy-on-write updates of mappings that other threads may be reading."""

import weakref
from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping, Set, ValuesView
from typing import Any, TypeVar

_Value = TypeVar("_Value")


def positions(bits: int) -> Iterator[int]:
    """The positions of the set bits, lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def union(one: int, other: int) -> int:
    """Gives back an operand where that is the answer, so that equal sets share their memory."""
    if not one or one is other:
        return other
    both = one | other
    return one if both == one else both


class Memo(dict[str, _Value]):
    """Computes each missing key once. Unlike `functools.cache`, a hit costs no call, and a key can be dropped."""

    def __init__(self, compute: Callable[[str], _Value]) -> None:
        self._compute = compute

    @staticmethod
    def of_method(method: Callable[[str], _Value]) -> "Memo[_Value]":
        """For an attribute of the method's own object. It makes no cycle, so that object is freed at once."""
        weak = weakref.WeakMethod(method)
        return Memo(lambda key: weak()(key))  # type: ignore[misc]

    def __missing__(self, key: str) -> _Value:
        answer = self[key] = self._compute(key)
        return answer


class Caching:
    """A base for a class with a `cached_property`, so that one thread may pickle it while another reads it."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self).copy()


def patched(
    old: Mapping[str, _Value], changes: Mapping[str, _Value], dropped: Set[str] = frozenset()
) -> Mapping[str, _Value]:
    """A changed copy, as a plain dict. Use it for a mapping that hot loops read."""
    if not changes and not (dropped and old):
        return old
    new = old.copy() if isinstance(old, dict | _Overlay) else dict(old)  # copy() need not hash again
    new.update(changes)
    for file in dropped:
        new.pop(file, None)
    return new


def overlaid(
    old: Mapping[str, _Value], changes: Mapping[str, _Value], dropped: Set[str]
) -> Mapping[str, _Value]:
    """Like `patched`, but a few changes are laid over the old, so that a keystroke does not copy a workspace."""
    base, top = (old.base, old.top) if isinstance(old, _Overlay) else (old, {})
    if not changes or dropped or (len(top) + len(changes)) ** 2 > len(base):
        return patched(old, changes, dropped)
    return _Overlay(base, {**top, **changes})


class _Overlay(Mapping[str, _Value]):
    """collections.ChainMap does this too, but its lookups are several times slower."""

    def __init__(self, base: Mapping[str, _Value], top: dict[str, _Value]) -> None:
        self.base = base
        self.top = top

    def __getitem__(self, key: str) -> _Value:
        return self.top[key] if key in self.top else self.base[key]

    def get(self, key: str, default: Any = None) -> Any:
        return self.top[key] if key in self.top else self.base.get(key, default)

    def __contains__(self, key: object) -> bool:
        return key in self.base or key in self.top

    def __len__(self) -> int:
        return len(self.base) + sum(key not in self.base for key in self.top)

    def __iter__(self) -> Iterator[str]:
        return iter(self.copy())

    def copy(self) -> dict[str, _Value]:
        return {**self.base, **self.top}

    def keys(self) -> KeysView[str]:
        return self.copy().keys()

    def values(self) -> ValuesView[_Value]:
        return self.copy().values()

    def items(self) -> ItemsView[str, _Value]:
        return self.copy().items()
