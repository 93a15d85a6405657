from includemap.base import disk
from includemap.queries.cost import costs
from includemap.scan.scanner import scan
from includemap.workspace.changes import Changes
from includemap.workspace.indexer import Indexer
from support.projects import save, write_files


def lines_pulled_in(index, file):
    return [cost.pulls_in.lines for cost in costs(index, str(file))]


def test_an_included_unit_has_its_size_after_each_kind_of_change(root, monkeypatch):
    monkeypatch.setattr(disk, "_SETTLE_NS", 0)
    unity, part = root / "unity.cpp", root / "part.cpp"
    write_files(
        root, {"unity.cpp": '#include "part.cpp"\n', "part.cpp": "int a;\nint b;\n", "other.c": "\n" * 7}
    )
    workspace = Indexer([str(root)])
    index = workspace.load()
    save(workspace, index)
    assert lines_pulled_in(index, unity) == [2]

    part.write_text("int a;\nint\nb;\n")
    assert lines_pulled_in(Indexer([str(root)]).load(), unity) == [3]
    index = workspace.apply(index, Changes({str(part)}))
    assert lines_pulled_in(index, unity) == [3]

    typed = {str(unity): scan('#include "part.cpp"\n#include "other.c"\n'), str(part): scan("\n" * 5)}
    index = workspace.with_buffers(index, typed)
    assert lines_pulled_in(index, unity) == [5, 7]
    assert lines_pulled_in(workspace.with_buffers(index, {str(part): scan("")}), unity) == [0]
    assert lines_pulled_in(workspace.with_buffers(index, {}), unity) == [3]
