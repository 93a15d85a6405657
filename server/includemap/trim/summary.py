"""Puts a proven layout into the terms of its edits."""

from collections.abc import Iterator

from includemap.base.file_kinds import is_unit
from includemap.base.wording import count, some
from includemap.trim.edits.patch import diff
from includemap.trim.outcome import Edit, EditKind, Texts, TrimOutcome
from includemap.trim.proposal.layout import Layout, Repair
from includemap.trim.proposal.name_uses import uses_in
from includemap.trim.proposal.planner import worths
from includemap.trim.proposal.wiring import Line
from includemap.trim.workshop import Workshop


def summarise(workshop: Workshop, layout: Layout, before: int, after: int) -> TrimOutcome:
    texts, reader = workshop.wiring.texts, workshop.bench.reader
    rewrites = workshop.rewrites(layout)
    read = {file for command in workshop.readers(rewrites) for file in workshop.bench.readings[command].sizes}
    return TrimOutcome(
        edits=list(_edits(workshop, layout, before - after)),
        repairs=[
            (file, _written(workshop, file, one)) for file in rewrites for one in layout.repairs.get(file, ())
        ],
        texts={file: Texts(texts[file], rewrite.text) for file, rewrite in rewrites.items()},
        patch="".join(
            diff(workshop.wiring.index.relative(file), reader.originals[file], rewrite.text)
            for file, rewrite in rewrites.items()
        ),
        basis={file: texts[file] for file in sorted(read) if not reader.is_system(file)},
        lines_before=before,
        lines_after=after,
        not_proven=list(_not_proven(workshop, layout)),
    )


def _edits(workshop: Workshop, layout: Layout, saved: int) -> Iterator[Edit]:
    """Lines that save something only together share it, so that the shares add up to the whole."""
    weights = {line: max(1, worth) for line, worth in worths(layout, layout.cuts).items()}
    rest = sum(weights.values())
    for line, weight in weights.items():
        assert line.directive
        share = saved * weight // rest
        saved, rest = saved - share, rest - weight
        yield Edit(line.file, line.number, line.directive.written, _kind(workshop, layout, line), share)


def _kind(workshop: Workshop, layout: Layout, line: Line) -> EditKind:
    """By the repairs that would be needless with the line back."""
    spared = {
        file: set(layout.repairs.get(file, ())) - set(own)
        for file, own in layout.without(line).repairs.items()
    }
    names = workshop.wiring.system_names
    if own := spared.pop(line.file, None):
        is_declared = any(not isinstance(one, str) or names.get(one) == "iosfwd" for one in own)
        return EditKind.FORWARD_DECLARE if is_declared else EditKind.NARROW
    return EditKind.MOVE if any(spared.values()) else EditKind.REMOVE


def _written(workshop: Workshop, file: str, repair: Repair) -> str:
    if isinstance(repair, str):
        return f"#include {workshop.speller.operand(file, repair)}"
    return f"{repair.keyword} {'::'.join((*repair.scope, repair.word))};"


def _not_proven(workshop: Workshop, layout: Layout) -> Iterator[str]:
    wiring, label = workshop.wiring, workshop.wiring.index.label
    touched = [
        file
        for file in wiring.files_in(~wiring.system & wiring.everything)
        if layout.sights[file] != wiring.sights[file]
    ]
    outside = sorted(
        (file for file in touched if file not in wiring.readers), key=lambda file: not is_unit(file)
    )
    if outside:
        names = some([label(file) for file in outside])
        yield f"Not compiled by this build, and so left with all that they could use: {count(len(outside), 'file')} ({names})"
    branching = [
        label(file)
        for file in touched
        if file in wiring.readers and uses_in(workshop.coverage.halves(file).unbuilt).names
    ]
    if branching:
        yield f"Skipped by this build, and so left with all that they could use: #if branches in {count(len(branching), 'file')} ({some(branching)})"
    if any(map(workshop.exemptions.is_public, touched)):
        yield "Not checked: code outside this workspace that relies on what its public headers included"
