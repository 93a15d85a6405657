import pytest

from includemap.workspace.buffers import has_unsaved_changes


@pytest.mark.parametrize(
    ("saved", "buffer", "expected"),
    [
        ('f("é");\r\n'.encode(), 'f("é");\n\n', False),
        ('f("é");'.encode(), 'f("è");', True),
        ('f("é");'.encode(), 'f("");', True),
        (b'f("");', 'f("é");', True),
        ('f("é");'.encode(), 'f("Ã©");', False),
        ('f("é");'.encode("utf-16"), 'f("é");', False),
        ('f("é");'.encode("latin-1"), 'f("\ufffd");', False),
        ('f("é");'.encode("latin-1"), 'f("é");', False),
        ('f("é");'.encode("latin-1"), 'f("");', True),
        ('f("表示");'.encode("cp932"), 'f("表示");', False),
        ('f("表示");'.encode("cp932"), 'f("表現");', True),
        ('f("中文");'.encode("gbk"), 'f("中文");'.encode("gbk").decode(errors="replace"), False),
    ],
)
def test_a_buffer_is_saved_if_it_is_some_decoding_of_its_file(tmp_path, saved, buffer, expected):
    (tmp_path / "a.c").write_bytes(saved)
    assert has_unsaved_changes(str(tmp_path / "a.c"), buffer) == expected
