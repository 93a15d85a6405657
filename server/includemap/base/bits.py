"""Sets of small numbers as the bits of an integer, where a union is one operation."""

from collections.abc import Iterator


def positions(bits: int) -> Iterator[int]:
    """Those of the set bits, lowest first."""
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
