"""Puts a proven plan into words and a patch, and says why a line must stay."""

from collections.abc import Iterator

from includemap.cpp.name_uses import uses_in
from includemap.refactor.patch import diff
from includemap.refactor.trim.context import TrimContext
from includemap.refactor.trim.include_graph import Line
from includemap.refactor.trim.outcome import Edit, EditKind, Kept, Texts, TrimOutcome
from includemap.refactor.trim.plan import (
    FileRequirement,
    Plan,
    Repair,
    direct_need,
    plan_with,
    savings,
)
from includemap.refactor.verifier.verifier import Failure
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.messages import count, some


def why_kept(context: TrimContext, line: Line, failure: Failure | None) -> Kept:
    """In the compiler's words, where it has any. With no `failure` from the search, it is asked now."""
    assert line.directive
    # That a file does not compile with no part of an umbrella does not say why it cannot be narrowed.
    is_umbrella = not context.graph.umbrellas.lists.isdisjoint(line.targets)
    if not failure and not is_umbrella and not context.exemptions.of_line(line):
        draft = context.without_only(line)
        if not context.finds_broken(context.readers(draft)[:1]):
            failure = context.quick_failure(draft, line.file)
    exemption = context.exemptions.of_line(line)
    if failure and not exemption:
        return kept_for(context, line, failure)
    return Kept(line.file, line.number, line.directive.written, exemption or _by_names(context, line))


def kept_for(context: TrimContext, line: Line, failure: Failure) -> Kept:
    assert line.directive
    check, fault, diagnostic = failure
    subject = context.graph.index.label(check.file) + (", by itself," if check.header else "")
    subject += f", with {check.flipped}," if check.flipped else ""
    reason = f"without it, {subject} {fault.value}"
    return Kept(line.file, line.number, line.directive.written, reason, diagnostic)


def _by_names(context: TrimContext, line: Line) -> str:
    need = direct_need(context.inputs, line, is_asked=True)
    unmet = FileRequirement(line.file, need) if need else plan_with(context.inputs, []).cut(line)
    if not unmet:
        return "no way was found to repair the files that rely on it"
    label, word = context.graph.index.label(unmet.file), unmet.need.word
    if unmet.file not in context.graph.readers:
        return f"{label} is not compiled in this build, and may need it for `{word}`"
    if unmet.need.is_unverifiable:
        return f"{label} may need it for `{word}` in another configuration"
    return f"{label} uses `{word}` from it"


def summarise(context: TrimContext, plan: Plan, before: int, after: int) -> TrimOutcome:
    texts, reader = context.graph.texts, context.build.reader
    rewrites = context.rewrites(plan)
    read = {file for command in context.readers(rewrites) for file in context.build.unit_files[command].sizes}
    return TrimOutcome(
        edits=list(_edits(context, plan, before - after)),
        repairs=[
            (file, _written(context, file, one)) for file in rewrites for one in plan.repairs.get(file, ())
        ],
        texts={file: Texts(texts[file], rewrite.text) for file, rewrite in rewrites.items()},
        patch="".join(
            diff(context.graph.index.relative(file), reader.originals[file], rewrite.text)
            for file, rewrite in rewrites.items()
        ),
        basis={file: texts[file] for file in sorted(read) if not reader.is_system(file)},
        lines_before=before,
        lines_after=after,
        not_proven=list(_not_proven(context, plan)),
    )


def _edits(context: TrimContext, plan: Plan, saved: int) -> Iterator[Edit]:
    """Lines that save something only together share it, so that the shares add up to the whole."""
    weights = {line: max(1, saving) for line, saving in savings(plan, plan.cuts).items()}
    rest = sum(weights.values())
    for line, weight in weights.items():
        assert line.directive
        share = saved * weight // rest
        saved, rest = saved - share, rest - weight
        yield Edit(line.file, line.number, line.directive.written, _kind(context, plan, line), share)


def _kind(context: TrimContext, plan: Plan, line: Line) -> EditKind:
    """By the repairs that would be needless with the line back."""
    spared = {
        file: set(plan.repairs.get(file, ())) - set(own) for file, own in plan.without(line).repairs.items()
    }
    names = context.graph.system_names
    if own := spared.pop(line.file, None):
        is_declared = any(not isinstance(one, str) or names.get(one) == "iosfwd" for one in own)
        return EditKind.FORWARD_DECLARE if is_declared else EditKind.NARROW
    return EditKind.MOVE if any(spared.values()) else EditKind.REMOVE


def _written(context: TrimContext, file: str, repair: Repair) -> str:
    if isinstance(repair, str):
        return f"#include {context.speller.operand(file, repair)}"
    return f"{repair.keyword} {'::'.join((*repair.scope, repair.word))};"


def _not_proven(context: TrimContext, plan: Plan) -> Iterator[str]:
    graph, label = context.graph, context.graph.index.label
    touched = [
        file
        for file in graph.files_in(~graph.system & graph.everything)
        if plan.reachables[file] != graph.reachables[file]
    ]
    outside = sorted(
        (file for file in touched if file not in graph.readers), key=lambda file: not is_unit(file)
    )
    if outside:
        names = some([label(file) for file in outside])
        yield f"Not compiled by this build, and so left with all that they could use: {count(len(outside), 'file')} ({names})"
    branching = [
        label(file)
        for file in touched
        if file in graph.readers and uses_in(context.coverage.split(file).skipped_code).names
    ]
    if branching:
        yield f"Skipped by this build, and so left with all that they could use: #if branches in {count(len(branching), 'file')} ({some(branching)})"
    if any(map(context.exemptions.is_public, touched)):
        yield "Not checked: code outside this workspace that relies on what its public headers included"
