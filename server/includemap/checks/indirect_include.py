"""indirect-include: the file uses a name whose header arrives only by chance, through another."""

from collections.abc import Iterator

from includemap.checks.finding import Edit, Finding, Fix, Place, chain_notes
from includemap.index.snapshot import Index
from includemap.vfs.messages import printable, some

_MOST_NAMED = 4


def check(index: Index, file: str) -> Iterator[Finding]:
    if file not in index.names.asked:
        return
    from includemap.index.indirect_uses import indirect_uses
    from includemap.index.new_includes import operand_for

    for use in indirect_uses(index, file):
        is_standard = use.node not in index.scans
        operand = operand_for(index, file, use.node) or (use.node if is_standard else index.label(use.node))
        *first, last = use.words
        words = (
            f"{some(first)} and {last}"
            if 0 < len(first) < _MOST_NAMED
            else some(list(use.words), _MOST_NAMED)
        )
        verb = "comes" if len(use.words) == 1 else "come"
        message = (
            f"{words} {verb} from {operand}, which this file gets only through another header. Include it."
        )
        related = () if is_standard else chain_notes(index, index.graph.sure.chain(file, use.node) or ())
        yield Finding(
            Place(file, use.line, use.start, use.end), message, operand.strip('<>"'), tuple(related)
        )


def fixes(index: Index, finding: Finding, text: str) -> list[Fix]:
    from includemap.index.indirect_uses import indirect_uses
    from includemap.index.new_includes import insertion, operand_for

    file = finding.place.file
    use = next((one for one in indirect_uses(index, file) if one[2:] == finding.place[1:]), None)
    operand = operand_for(index, file, use.node) if use else ""
    if not use or not operand or not (place := insertion(index, file, use.node, operand)):
        return []
    row, lines = place
    edit = Edit(row + 1, 0, row + 1, 0, "".join(f"{line}\n" for line in lines))
    return [Fix(f"Add #include {printable(operand)}", edit, preferred=True, is_safe=True)]
